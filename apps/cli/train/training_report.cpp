#include "training_report.hpp"

#include <cmath>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "curve.hpp"
#include "device_list.hpp"
#include "figures.hpp"
#include "terminal.hpp"

namespace lockstep::cli {
namespace {

template <class Report, class Value>
Value total_of(const std::vector<Report>& reports, Value Report::* member) {
  Value total = 0;
  for (const Report& each : reports) total += each.*member;
  return total;
}

template <class Report>
double mean_seconds(const std::vector<Report>& reports) {
  return total_of(reports, &Report::seconds) / static_cast<double>(reports.size());
}

std::string loss_curve(const std::vector<double>& losses, const std::string& span) {
  std::vector<curve_point> points;
  for (std::size_t i = 0; i < losses.size(); ++i) {
    const double along = static_cast<double>(i + 1) / static_cast<double>(losses.size());
    if (std::isfinite(losses[i])) points.push_back({along, losses[i]});
  }
  return points.size() < 2 ? "" : terminal_curve("Training loss", points, span) + "\n";
}

std::string describe_task(const train::model& model) {
  const std::size_t outputs = model.shape.outputs;
  const bool has_name = model.answer_names.size() == 1;
  const std::string name = has_name ? " '" + printable(model.answer_names.front()) + "'" : "";
  if (model.task == train::task::classification) {
    return fmt::format("{}{}", counted(outputs, "class", "classes"), has_name ? " of" + name : "");
  }
  return "regression on" + (has_name ? name : " " + counted(outputs, "target", "targets"));
}

std::string describe_epochs(const training_report& report) {
  const train::fit_result& fitted = report.fitted;
  std::string lines = fmt::format(
      "{} of {} each, in {}; the last one's loss was {:.4g}\n",
      counted(fitted.epochs.size(), "epoch", "epochs"), short_seconds(mean_seconds(fitted.epochs)),
      counted(fitted.shards, "shard", "shards"), fitted.epochs.back().loss);
  if (report.flags.fit.compression.kind == train::compression::method::none) return lines;
  return lines + fmt::format("Sent {} of gradients as {}, in place of {}\n",
                             byte_size(static_cast<double>(fitted.bytes_sent)),
                             report.flags.fit.compression.name(),
                             byte_size(static_cast<double>(fitted.bytes_uncompressed)));
}

std::string describe_rounds(const training_report& report) {
  using round = train::round_report;
  const std::vector<round>& rounds = report.rounds;
  return fmt::format("{} of {} each, over {}: {} asked, {} dropped out, {} late\n",
                     counted(rounds.size(), "round", "rounds"), short_seconds(mean_seconds(rounds)),
                     counted(report.flags.clients.value_or(0), "client", "clients"),
                     with_commas(total_of(rounds, &round::sampled)),
                     with_commas(total_of(rounds, &round::dropped)),
                     with_commas(total_of(rounds, &round::late)));
}

}  // namespace

std::vector<double> training_report::losses() const {
  std::vector<double> each;
  each.reserve(fitted.epochs.size() + rounds.size());
  for (const train::epoch_report& epoch : fitted.epochs) each.push_back(epoch.loss);
  for (const train::round_report& round : rounds) each.push_back(round.loss);
  return each;
}

std::string training_report::text() const {
  const std::vector<std::string>& paths = flags.data.paths;
  std::string layers = std::to_string(model.shape.inputs);
  for (const std::size_t width : model.shape.hidden) layers += fmt::format("-{}", width);
  std::string lines = fmt::format(
      "{}: {}, {}\nA {}-{} perceptron, on {}\n\n",
      paths.size() > 1 ? counted(paths.size(), "file", "files") : printable(paths.front()),
      describe_rows(training_rows, model.shape.inputs), describe_task(model), layers,
      model.shape.outputs, flags.devices.value_or(force.text()));

  const std::vector<double> each = losses();
  lines += loss_curve(each, with_commas(each.size()) + (flags.clients ? " rounds" : " epochs"));
  lines += flags.clients ? describe_rounds(*this) : describe_epochs(*this);
  if (score) {
    lines += fmt::format("On {} {}: {}\n", with_commas(test_rows),
                         was_held_out ? "held-out rows" : "test rows", describe_score(*score));
  }
  return lines + fmt::format("Model {}, {}\n", model.hash(),
                             flags.out ? "saved as " + printable(*flags.out)
                                       : "not saved; --out FILE would keep it");
}

std::string training_report::json() const {
  constexpr double none = std::numeric_limits<double>::quiet_NaN();  // printed as null
  const train::score scored = score.value_or(train::score{none, none, none});
  nlohmann::ordered_json all = {
      {"task", model.task == train::task::classification ? "classification" : "regression"},
      {"training_rows", training_rows},
      {"test_rows", test_rows},
      {"features", model.shape.inputs},
      {"hidden", model.shape.hidden},
      {"outputs", model.shape.outputs},
      {"classes", model.classes},
      {"workers", force.workers},
      {"processes", force.processes},
      {"losses", losses()},
      {"test_loss", scored.loss},
      {"test_accuracy", scored.accuracy},
      {"test_rmse", scored.rmse},
      {"seconds_per_epoch", flags.clients ? none : mean_seconds(fitted.epochs)},
      {"model_hash", model.hash()}};
  if (flags.clients) {
    using round = train::round_report;
    all["clients"] = *flags.clients;
    all["rounds"] = rounds.size();
    all["seconds_per_round"] = mean_seconds(rounds);
    all["simulated_seconds"] = total_of(rounds, &round::simulated_seconds);
    all["sampled"] = total_of(rounds, &round::sampled);
    all["dropped"] = total_of(rounds, &round::dropped);
    all["late"] = total_of(rounds, &round::late);
  } else {
    all["epochs"] = fitted.epochs.size();
    all["shards"] = fitted.shards;
    all["compression"] = flags.fit.compression.name();
    all["bytes_sent"] = fitted.bytes_sent;
    all["bytes_uncompressed"] = fitted.bytes_uncompressed;
    // Sending most of the values with their indexes saves less than nothing.
    all["bytes_saved"] = static_cast<std::int64_t>(fitted.bytes_uncompressed - fitted.bytes_sent);
  }
  if (flags.devices) all["devices"] = devices_json(flags.fit.devices);
  return json_line(all);
}

}  // namespace lockstep::cli
