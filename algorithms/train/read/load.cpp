// Each file becomes a sheet: a table (table.cpp) or an array (arrays.hpp). Then the answers of all
// the sheets settle the task and the classes (answers.cpp).

#include <algorithm>
#include <limits>
#include <unordered_map>

#include <lockstep/learn/detail/safetensors.hpp>

#include "answers.hpp"
#include "arrays.hpp"
#include "input/text/words.hpp"
#include "table_layout.hpp"

namespace lockstep::train {
namespace readers {
namespace {

using std::filesystem::path;

bool is_folder(const path& name) {
  std::error_code missing;
  return std::filesystem::is_directory(name, missing);
}

/// For an array, an answer that is not a column's number is a file's name.
std::optional<path> named_answers_file(const load_options& options) {
  if (options.answers.size() != 1 || to_integer(options.answers.front())) return std::nullopt;
  return options.answers.front();
}

raw_answers read_answer_array(const request& asked, const path& file, std::size_t rows) {
  return with_file(file, [&](source& bytes) {
    const array_header header = read_array_header(asked, bytes.stream());
    if (header.rows() != rows) {
      throw load_error("it has answers for " + std::to_string(header.rows()) +
                           " rows, but the inputs have " + std::to_string(rows),
                       0);
    }
    raw_answers answers;
    answers.file = file;
    answers.width = header.width();
    if (header.holds_text()) {
      answers.words = read_words(header, bytes.stream());
      answers.numbers.assign(answers.words.size(), std::numeric_limits<double>::quiet_NaN());
    } else {
      answers.numbers = read_numbers<double>(header, bytes.stream());
      if (asked.options.task != task::regression) fold_one_hot(answers);
    }
    return answers;
  });
}

template <class Real>
std::vector<Real> picked_columns(const std::vector<float>& rows, std::size_t width,
                                 const std::vector<std::size_t>& columns) {
  std::vector<Real> picked;
  picked.reserve(rows.size() / width * columns.size());
  for (std::size_t start = 0; start < rows.size(); start += width) {
    for (const std::size_t column : columns) picked.push_back(rows[start + column]);
  }
  return picked;
}

/// Its answers are those of its own columns that the options give by number, if any.
sheet read_input_array(const request& asked, const path& file, byte_stream& stream) {
  const array_header header = read_array_header(asked, stream);
  load_options by_number = {.answers = asked.options.answers, .ignored = asked.options.ignored};
  if (named_answers_file(by_number)) by_number.answers.clear();
  const request columns{asked.rt, by_number, asked.features, {}, {}, asked.settled_by, false};
  const column_roles roles = assign_columns(columns, {}, header.width());

  sheet read;
  read.data.features = roles.features.size();
  read.data.same_units = header.shape.size() > 2 || (header.kind == 'u' && header.item_bytes == 1);
  read.data.inputs = read_numbers<float>(header, stream);
  if (roles.features.size() == header.width()) return read;

  read.answers.file = file;
  read.answers.width = roles.answers.size();
  read.answers.numbers = picked_columns<double>(read.data.inputs, header.width(), roles.answers);
  read.data.inputs = picked_columns<float>(read.data.inputs, header.width(), roles.features);
  return read;
}

sheet read_sheet(const request& asked, const path& file, std::optional<path> answers_file) {
  bool is_array = false;
  sheet read = with_file(file, [&](source& bytes) {
    is_array = starts_array(bytes.stream());
    return is_array ? read_input_array(asked, file, bytes.stream())
                    : read_table(asked, file, bytes);
  });
  if (!is_array || read.answers.width > 0) return read;

  if (!answers_file) answers_file = answers_beside(file);
  if (answers_file) {
    read.answers = read_answer_array(asked, *answers_file, read.data.rows());
  } else if (asked.needs_answers) {
    throw load_error(located({0,
                              "no answers are beside it, as y_train.npy would be for "
                              "x_train.npy; give --label their file, or their column's number"},
                             file),
                     0);
  }
  return read;
}

/// A slip of the keyboard makes a class of its own: one with a single row, or another's capitals.
void doubt_classes(const request& asked, std::span<const dataset> parts, const path& file) {
  const std::vector<std::string>& classes = parts.front().classes;
  std::vector<std::size_t> counts(classes.size());
  for (const dataset& part : parts) {
    for (const std::uint32_t label : part.labels) ++counts[label];
  }
  std::unordered_map<std::string, std::string_view> by_lower_case;
  for (const std::string& name : classes) {
    const auto [other, is_new] = by_lower_case.emplace(lower_case(name), name);
    if (is_new) continue;
    return asked.warn({0, cited(other->second) + " and " + cited(name) + " are different classes"},
                      file);
  }
  const auto lone = static_cast<std::size_t>(std::ranges::find(counts, 1U) - counts.begin());
  if (lone == counts.size()) return;
  asked.warn({0, "only one row has the class " + cited(classes[lone]) + "; is it misspelt?"}, file);
}

/// Found now, rather than when the trained model cannot be saved.
void check_names_fit(const dataset& data, const path& file) {
  constexpr std::size_t most_bytes = std::size_t{960} << 10;
  const auto size_of = [](const auto& names) {
    return learn::detail::size_in_header(learn::detail::as_metadata(names));
  };
  if (size_of(data.feature_names) + size_of(data.classes) + size_of(data.answer_names) <=
      most_bytes)
    return;
  throw load_error(located({0,
                            "the names of its columns and classes pass the limit of 960 KiB; "
                            "shorten them"},
                           file),
                   0);
}

}  // namespace
}  // namespace readers

loaded_data load(runtime& rt, std::span<const std::filesystem::path> paths,
                 const load_options& options) {
  using namespace readers;
  if (paths.empty()) throw error("there are no files to load");
  std::vector<path> files(paths.begin(), paths.end());
  std::optional<path> test = options.test;
  if (test && is_folder(*test)) {
    const folder_inputs found = inputs_in(*test);
    test = found.test ? found.test : found.training;
  }
  for (path& file : files) {
    if (!is_folder(file)) continue;
    const folder_inputs found = inputs_in(file);
    if (!found.training) throw load_error(located({0, "it holds only a test set"}, file), 0);
    if (!test && paths.size() == 1) test = found.test;
    file = *found.training;
  }
  if (test) files.push_back(*test);

  request asked{rt, options};
  std::vector<sheet> sheets;
  for (const path& file : files) {
    const bool is_first = sheets.empty();
    sheets.push_back(
        read_sheet(asked, file, is_first ? named_answers_file(options) : std::nullopt));
    if (!is_first) continue;
    asked.features = sheets.front().data.features;
    asked.feature_names = sheets.front().data.feature_names;
    asked.answer_names = sheets.front().data.answer_names;
    asked.settled_by = file.string();
  }

  const answer_kind kind = settle_answers(sheets, options.task);
  loaded_data loaded;
  for (sheet& each : sheets) loaded.training.push_back(with_answers(std::move(each), kind));
  doubt_classes(asked, loaded.training, files.front());
  check_names_fit(loaded.training.front(), files.front());
  if (test) {
    loaded.test = std::move(loaded.training.back());
    loaded.training.pop_back();
  }
  return loaded;
}

dataset load_for(runtime& rt, const model& trained, const std::filesystem::path& path,
                 const load_options& options) {
  std::filesystem::path file = path;
  if (readers::is_folder(path)) {
    const readers::folder_inputs found = readers::inputs_in(path);
    file = found.test.value_or(found.training.value_or(path));
  }
  load_options for_task = options;
  for_task.task = trained.task;
  const readers::request asked{.rt = rt,
                               .options = for_task,
                               .features = trained.shape.inputs,
                               .feature_names = trained.feature_names,
                               .answer_names = trained.answer_names,
                               .settled_by = "the model",
                               .needs_answers = false};
  return readers::with_answers(
      readers::read_sheet(asked, file, readers::named_answers_file(options)),
      {trained.task, trained.shape.outputs, trained.classes});
}

}  // namespace lockstep::train
