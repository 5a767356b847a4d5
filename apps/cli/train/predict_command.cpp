#include <algorithm>
#include <limits>
#include <memory>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <lockstep/runtime.hpp>
#include <lockstep/train/predict.hpp>

#include "commands.hpp"
#include "data_flags.hpp"
#include "spreadsheet.hpp"
#include "table_flags.hpp"
#include "terminal.hpp"
#include "write_lines.hpp"

namespace lockstep::cli {
namespace {

struct predict_flags {
  data_flags data;  ///< Its paths are the models and then the data.
  std::optional<std::string> output;
  std::optional<table_style> style;
  bool probabilities = false;
};

/// A line for each row: the class and its probability, or the targets.
class prediction_table {
 public:
  prediction_table(const train::model& model, const predict_flags& flags)
      : classifies_(model.task == train::task::classification),
        shows_all_(!classifies_ || flags.probabilities),
        style_(flags.style.value_or(style_for(flags.output.value_or("")))),
        separator_(separator_of(style_)),
        names_(classifies_ ? model.classes : model.answer_names) {
    for (std::size_t i = names_.size(); i < model.shape.outputs; ++i) {
      names_.push_back(classifies_ ? std::to_string(i) : fmt::format("target {}", i + 1));
    }
  }

  void write(runtime& rt, const train::predictions& made, output_file& file) const {
    if (style_ != table_style::tsv) file.write(header());
    write_lines(rt, made.values.size() / made.outputs, file, [&](std::string& text, range rows) {
      for (const std::size_t row : rows) append_row(text, made, row);
    });
    file.commit();
  }

 private:
  std::string header() const {
    encoding found = encoding::ascii;
    for (const std::string& name : names_) found = std::max(found, encoding_of(name));
    std::string text(mark_for(found));
    if (!shows_all_) return text + "class" + separator_ + "probability\n";
    if (classifies_) (text += "class") += separator_;
    for (const std::string& name : names_) {
      append_name(text, name, style_);
      text += separator_;
    }
    text.back() = '\n';
    return text;
  }

  void append_row(std::string& text, const train::predictions& made, std::size_t row) const {
    std::span<const float> values = made.row(row);
    if (classifies_) {
      const std::size_t best = made.likeliest(row);
      append_name(text, names_[best], style_);
      text += separator_;
      if (!shows_all_) values = values.subspan(best, 1);
    }
    for (std::string digits; const float value : values) {
      digits.clear();
      append_digits(digits, value);
      append_number(text, digits, style_);
      text += separator_;
    }
    text.back() = '\n';
  }

  bool classifies_;
  bool shows_all_;
  table_style style_;
  char separator_;
  std::vector<std::string> names_;
};

struct prediction_report {
  std::span<const std::string> files;
  std::span<const train::model> members;
  std::string data_name;
  std::size_t rows;
  std::optional<train::score> score;
  std::vector<train::score> member_scores = {};  ///< If there are answers.

  std::string text() const {
    std::string lines = fmt::format("{}: {}\n", printable(data_name),
                                    describe_rows(rows, members.front().shape.inputs));
    for (std::size_t i = 0; i < member_scores.size(); ++i) {
      lines += fmt::format("{}: {}\n", printable(files[i]), describe_score(member_scores[i]));
    }
    if (!score || members.size() == 1) return lines;
    return lines + fmt::format("The ensemble of {}: {}\n", members.size(), describe_score(*score));
  }

  std::string json() const {
    using nlohmann::ordered_json;
    const auto scored = [](ordered_json object, std::optional<train::score> known) {
      constexpr double none = std::numeric_limits<double>::quiet_NaN();  // printed as null
      const train::score each = known.value_or(train::score{none, none, none});
      object.update({{"loss", each.loss}, {"accuracy", each.accuracy}, {"rmse", each.rmse}});
      return object;
    };
    ordered_json all = scored({{"rows", rows}}, score);
    for (std::size_t i = 0; i < members.size(); ++i) {
      all["members"].push_back(scored({{"file", files[i]}, {"model_hash", members[i].hash()}},
                                      score ? std::optional(member_scores[i]) : std::nullopt));
    }
    return json_line(all);
  }
};

void run_predict(const shared_flags& shared, const predict_flags& flags) {
  const std::vector<std::string>& paths = flags.data.paths;
  if (paths.size() < 2) throw usage_error("name one MODEL or several, and then the DATA");
  std::optional<output_file> output;
  if (flags.output) {
    flags.data.protect_from(*flags.output, "--output");
    if (!flags.style) require_table_name(*flags.output);
    if (output.emplace(*flags.output).is_standard_output() && shared.json) {
      throw usage_error("--json and --output cannot both go to standard output");
    }
  }

  const auto files = std::span(paths).first(paths.size() - 1);
  std::vector<train::model> members;
  for (const std::string& file : files) members.push_back(train::model::load(file));
  train::check_ensemble(members, files);
  // The data's columns are matched by name if any member knows their names.
  const train::model& guide = *std::ranges::max_element(
      members, {}, [](const train::model& each) { return each.feature_names.size(); });

  runtime rt(shared.runtime_options());
  std::optional<progress_note> note(std::in_place, "Predicting");
  const train::dataset data = train::load_for(rt, guide, paths.back(), flags.data.options);
  const train::predictions made = train::predict(rt, members, data);
  prediction_report report{files, members, paths.back(), data.rows(), made.score};
  for (const train::model& member : members) {
    if (!made.score) break;
    report.member_scores.push_back(members.size() == 1 ? *made.score
                                                       : train::evaluate(rt, member, data));
  }
  note.reset();

  // With nothing to score, the predictions are all there is to show.
  if (!output && !made.score && !shared.json) output.emplace("-");
  if (output) prediction_table(guide, flags).write(rt, made, *output);
  if (output && output->is_standard_output()) return;
  fmt::print("{}", shared.json ? report.json() : report.text());
}

}  // namespace

command predict_command() {
  const auto flags = std::make_shared<predict_flags>();
  std::vector<flag> all = {
      {"FILES", "", "MODEL... DATA: one model or an ensemble, and then the rows to predict",
       [&paths = flags->data.paths](const std::string& word) { paths.push_back(word); },
       flag::takes::words},
      text_flag("--output", "FILE", flags->output,
                "Write each row's prediction; - for standard output (default, without answers)"),
      style_flag(flags->style),
      switch_flag("--probabilities", flags->probabilities, true,
                  "Write every class's probability, not only the likeliest one's")};
  std::ranges::move(flags->data.flags(), std::back_inserter(all));
  return {.name = "predict",
          .purpose = "Predict with a trained model or an ensemble, and score it",
          .example = "lockstep predict flowers.safetensors new.csv --output species.csv",
          .flags = all,
          .run = [flags](const shared_flags& shared) { run_predict(shared, *flags); }};
}

}  // namespace lockstep::cli
