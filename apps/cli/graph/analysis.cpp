#include "analysis.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <filesystem>
#include <iterator>

#include <fmt/core.h>

#include "figures.hpp"
#include "table_flags.hpp"

namespace lockstep::cli {
namespace {

std::string shown_value(const ordered_json& value) {
  if (value.is_number_unsigned()) return with_commas(value.get<std::uint64_t>());
  return fmt::format("{:.6g}", value.get<double>());
}

/// Graphalytics keeps a graph in several files of one stem.
bool is_part_of_input(const std::string& output, const std::string& input) {
  const auto replaces = [&](const std::filesystem::path& file) {
    std::error_code is_missing;
    return is_regular_file(file, is_missing) &&
           std::filesystem::equivalent(output, file, is_missing);
  };
  if (replaces(input == "-" ? "/dev/stdin" : input)) return true;
  std::filesystem::path stem = input;
  if (stem.extension() == ".gz") stem.replace_extension();
  if (stem.extension() != ".e" && stem.extension() != ".v") return false;
  return std::ranges::any_of(std::array{".e", ".v", ".properties"}, [&](const char* part) {
    return replaces(stem.replace_extension(part));
  });
}

std::string weighted_help(weights_are weights) {
  if (weights == weights_are::unused) return "Has no effect on this algorithm";
  if (weights == weights_are::optional) return "Use the edges' weights";
  return "Refuse a file without weights (default: use any that it has)";
}

}  // namespace

std::vector<flag> analysis_flags::flags(std::vector<flag> own, std::string_view value,
                                        std::string_view best) {
  std::vector<flag> all = input.flags();
  all.insert(all.end(), own.begin(), own.end());
  all.push_back(switch_flag("--weighted", weighted, true, weighted_help(weights)));
  if (weights != weights_are::unused) {
    const bool lengths = weights == weights_are::lengths;
    input.options.duplicates = lengths ? graph::merging::min : graph::merging::sum;
    all.push_back(choice_flag<graph::merging>(
        "--duplicates", input.options.duplicates,
        {{"sum", graph::merging::sum}, {"min", graph::merging::min}},
        fmt::format("A repeated edge weighs the sum or the min (default {})",
                    lengths ? "min" : "sum")));
  }
  if (!step.empty()) std::ranges::move(checkpoints.flags(step), std::back_inserter(all));
  if (!best.empty()) {
    all.push_back(count_flag("--top", top, 0, any_count,
                             fmt::format("Show the N {} (default {})", best, top)));
  }
  if (value.empty()) return all;
  writes_values = true;
  all.insert(
      all.end(),
      {text_flag("--output", "FILE", output,
                 fmt::format("Write each vertex's name and {}; - for standard output", value)),
       style_flag(style),
       switch_flag("--labels", labels, true, "Add a column of labels to TSV, as CSV has")});
  return all;
}

analysis::analysis(const shared_flags& shared, const analysis_flags& flags)
    : shared_(shared),
      flags_(flags),
      output_(open_output()),
      rt_(shared.runtime_options()),
      guard_(rt_, flags.checkpoints.options()),
      graph_(read_graph()) {
  if (flags.weights != weights_are::unused) return;
  if (flags.weighted) warn("--weighted has no effect on this algorithm");
  if (flags.input.options.weight_column) warn("--weight-column has no effect on this algorithm");
}

std::optional<output_file> analysis::open_output() const {
  if (!flags_.output) {
    if (flags_.style) throw usage_error("--output-format needs --output FILE");
    return std::nullopt;
  }
  if (flags_.input.file && is_part_of_input(*flags_.output, *flags_.input.file)) {
    throw usage_error("--output names the input file, which it would replace");
  }
  if (flags_.writes_values && !flags_.style) require_table_name(*flags_.output);
  return std::optional<output_file>(std::in_place, *flags_.output);
}

graph::csr_graph analysis::read_graph() {
  if (output_ && output_->is_standard_output() && shared_.json) {
    throw usage_error("--json and --output cannot both go to standard output");
  }
  graph_input input = flags_.input;
  input.options.any_weights = flags_.weights == weights_are::kept;
  if (flags_.weights == weights_are::lengths || (input.options.any_weights && input.file)) {
    input.options.weights = graph::weighting::if_present;
  }
  const bool asks_for_weights = flags_.weighted || input.options.weight_column;
  if (asks_for_weights && flags_.weights != weights_are::unused) {
    input.options.weights = graph::weighting::required;
  }
  input.options.on_read = [this](const graph::file_facts& facts) { file_ = facts; };
  const auto start = clock::now();
  graph::csr_graph loaded = input.read(rt_, shared_.seed.value_or(0));
  load_seconds_ = std::chrono::duration<double>(clock::now() - start).count();
  return loaded;
}

graph::vertex analysis::source(const std::string& name) const {
  if (const auto named = graph_.find(name)) return *named;
  const auto count = static_cast<graph::vertex>(graph_.vertex_count());
  std::vector<graph::vertex> labelled;
  for (graph::vertex v = 0; graph_.has_labels() && v < count && labelled.size() < 2; ++v) {
    if (graph_.label(v) == name) labelled.push_back(v);
  }
  if (labelled.size() == 1) return labelled[0];
  if (labelled.size() > 1) {
    throw error(fmt::format("--source: vertices {} and {} both have the label '{}'; give a name",
                            printable(graph_.name(labelled[0])),
                            printable(graph_.name(labelled[1])), printable(name)));
  }
  throw error(fmt::format(
      "--source: there is no vertex named '{}'; {}", printable(name),
      count == 0 ? "the graph is empty"
                 : fmt::format("the names run from '{}' to '{}'", printable(graph_.name(0)),
                               printable(graph_.name(count - 1)))));
}

void analysis::write(const value_column& values) {
  if (!output_) return;
  const table_style style = flags_.style.value_or(style_for(flags_.output.value_or("")));
  const bool labels = flags_.labels || (style != table_style::tsv && graph_.has_labels());
  write_table(rt_, graph_, values, style, labels, *output_);
  wrote_values_ = true;
}

void analysis::report(const findings& found) const {
  shared_.json ? print_json(found) : print_summary(found);
}

void analysis::print_json(const findings& found) const {
  ordered_json report = {
      {"vertices", graph_.vertex_count()},      {"edges", graph_.edge_count()},
      {"directed", graph_.directed()},          {"weighted", graph_.weighted()},
      {"self_loops", graph_.self_loop_count()}, {"merged_duplicates", graph_.merged_duplicates()}};
  report.update(found.facts);

  const double run = run_seconds_ - found.prepare_seconds.value_or(0);
  ordered_json& seconds = report["seconds"] = {{"load", load_seconds_}};
  if (found.prepare_seconds) seconds["prepare"] = *found.prepare_seconds;
  seconds["run"] = run;
  if (found.facts.contains("supersteps")) {
    const double steps = found.facts["supersteps"];
    seconds["per_superstep"] = steps == 0 ? ordered_json() : ordered_json(run / steps);
  }

  if (!found.column.empty()) report["top"] = ordered_json::array();
  for (const auto& [v, value] : found.top) {
    ordered_json entry = {{"vertex", graph_.name(v)}, {"value", value}};
    if (graph_.has_labels()) entry["label"] = graph_.label(v);
    report["top"].push_back(std::move(entry));
  }
  fmt::print("{}", json_line(report));
}

void analysis::print_summary(const findings& found) const {
  std::string text = flags_.input.describe(graph_) + "\n";
  if (flags_.weights == weights_are::optional && !graph_.weighted() && file_ &&
      file_->has_weights) {
    text += "Its weights were not used; --weighted uses them\n";
  }
  text += fmt::format(
      "{} on {}: load {}, {}run {}\n{}", found.headline,
      found.where.empty() ? counted(rt_.workers(), "worker", "workers") : found.where,
      short_seconds(load_seconds_),
      found.prepare_seconds ? "prepare " + short_seconds(*found.prepare_seconds) + ", " : "",
      short_seconds(run_seconds_ - found.prepare_seconds.value_or(0)), found.details);

  // The name comes last, since its width on the screen cannot be told from its bytes.
  if (!found.top.empty()) text += fmt::format("\n{:>6}  {:<11}  vertex\n", "rank", found.column);
  std::size_t place = 0;
  for (const auto& [v, value] : found.top) {
    const std::string name = graph_.name(v);
    const std::string_view label = graph_.label(v);
    text += fmt::format(
        "{:>6}  {:<11}  {}\n", ++place, shown_value(value),
        printable(label.empty() || label == name ? name : fmt::format("{} ({})", name, label)));
  }
  const bool values_take_stdout = output_ && output_->is_standard_output();
  if (wrote_values_ && !values_take_stdout) {
    text += fmt::format("\nWrote {} to {}\n", counted(graph_.vertex_count(), "value", "values"),
                        flags_.output.value_or(""));
  }
  std::fputs(text.c_str(), values_take_stdout ? stderr : stdout);
}

}  // namespace lockstep::cli
