#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <sstream>
#include <vector>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <lockstep/graph/pagerank.hpp>

#include "commands.hpp"
#include "graph_input.hpp"
#include "output_file.hpp"
#include "terminal.hpp"
#include "vertex_values.hpp"

namespace lockstep::cli {
namespace {

struct pagerank_flags {
  graph_input input;
  graph::pagerank_options options;
  std::optional<std::string> devices;  ///< Their ids, separated by commas.
  bool double_precision = false;
  std::size_t top = 10;
  std::optional<std::string> output;
};

struct ranked_vertex {
  std::string name;
  double value;
};

struct outcome {
  std::vector<device> devices;
  std::size_t supersteps = 0;
  bool converged = false;
  double load_seconds = 0;
  double prepare_seconds = 0;
  double run_seconds = 0;
  std::vector<ranked_vertex> top;
};

std::vector<device> open_devices(const std::string& list) {
  if (("," + list + ",").find(",,") != std::string::npos) {
    throw usage_error(fmt::format(
        "--device takes ids separated by commas, such as cuda:0,cuda:1, not '{}'", list));
  }
  std::vector<device> devices;
  std::istringstream ids(list);
  for (std::string id; std::getline(ids, id, ',');) {
    const device opened(id);
    if (std::ranges::count(devices, opened) > 0) {
      throw usage_error(fmt::format("--device names {} twice", opened.id()));
    }
    devices.push_back(opened);
  }
  return devices;
}

/// The double with the same digits, so that a float's 0.1 is not shown as 0.10000000149011612.
template <class Real>
double as_written(Real value) {
  std::string digits;
  append_digits(digits, value);
  double wide = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), wide);
  return wide;
}

template <class Real>
outcome rank_vertices(runtime& rt, const graph::csr_graph& graph, const pagerank_flags& flags,
                      const graph::pagerank_options& options, std::optional<output_file>& output) {
  const auto result = [&] {
    const progress_note note("Ranking");
    return graph::pagerank<Real>(rt, graph, options);
  }();
  if (output) write_values(rt, graph, result.values, *output);

  std::vector<ranked_vertex> top;
  for (const graph::vertex v : highest(result.values, flags.top)) {
    top.push_back({graph.name(v), as_written(result.values[v])});
  }
  return {.devices = options.devices,
          .supersteps = result.supersteps,
          .converged = result.converged,
          .prepare_seconds = result.prepare_seconds,
          .run_seconds = result.run_seconds,
          .top = std::move(top)};
}

void print_json(const graph::csr_graph& graph, const outcome& run) {
  using json = nlohmann::ordered_json;
  json top = json::array();
  for (const auto& [name, value] : run.top) top.push_back({{"vertex", name}, {"value", value}});
  json devices = json::array();
  for (const device& each : run.devices) {
    devices.push_back({{"id", each.id()}, {"name", each.info().name}});
  }
  const json per_superstep =
      run.supersteps == 0 ? json() : json(run.run_seconds / static_cast<double>(run.supersteps));
  json report = {
      {"vertices", graph.vertex_count()},
      {"edges", graph.edge_count()},
      {"directed", graph.directed()},
      {"supersteps", run.supersteps},
      {"seconds",
       {{"load", run.load_seconds},
        {"prepare", run.prepare_seconds},
        {"run", run.run_seconds},
        {"per_superstep", per_superstep}}},
      {"top", std::move(top)},
  };
  if (!devices.empty()) report["devices"] = std::move(devices);
  fmt::print("{}\n", report.dump(2, ' ', false, json::error_handler_t::replace));
}

/// "2 workers", or "cuda:0, cuda:1".
std::string where_it_ran(const runtime& rt, const outcome& run) {
  std::string ids;
  for (const device& each : run.devices) ids += (ids.empty() ? "" : ", ") + each.id();
  return ids.empty() ? counted(rt.workers(), "worker", "workers") : ids;
}

void print_summary(std::FILE* stream, const runtime& rt, const graph::csr_graph& graph,
                   const pagerank_flags& flags, const outcome& run) {
  std::string text = fmt::format(
      "{}\nPageRank {} {} on {}: load {}, prepare {}, run {}\n", flags.input.describe(graph),
      flags.options.iterations ? "ran"
      : run.converged          ? "converged in"
                               : "stopped after",
      counted(run.supersteps, "superstep", "supersteps"), where_it_ran(rt, run),
      duration(run.load_seconds), duration(run.prepare_seconds), duration(run.run_seconds));
  // The name comes last, since its width on the screen cannot be told from its bytes.
  if (!run.top.empty()) text += fmt::format("\n{:>6}  {:<11}  {}\n", "rank", "value", "vertex");
  for (std::size_t i = 0; i < run.top.size(); ++i) {
    text += fmt::format("{:>6}  {:<11.6g}  {}\n", i + 1, run.top[i].value, run.top[i].name);
  }
  if (flags.output && stream == stdout) {
    text += fmt::format("\nWrote {} to {}\n", counted(graph.vertex_count(), "value", "values"),
                        *flags.output);
  }
  std::fputs(text.c_str(), stream);
}

void run_pagerank(const shared_flags& shared, const pagerank_flags& flags) {
  std::optional<output_file> output;
  if (flags.output) {
    std::error_code either_is_missing;
    if (std::filesystem::equivalent(*flags.output, flags.input.file.value_or(""),
                                    either_is_missing)) {
      throw usage_error("--output names the input file, which it would replace");
    }
    output.emplace(*flags.output);
  }
  const bool values_take_stdout = output && output->is_standard_output();
  if (values_take_stdout && shared.json) {
    throw usage_error("--json and --output cannot both go to standard output");
  }

  graph::pagerank_options options = flags.options;
  if (flags.devices) options.devices = open_devices(*flags.devices);
  graph::check(options);

  runtime rt(shared.runtime_options());
  const auto start = std::chrono::steady_clock::now();
  const graph::csr_graph graph = flags.input.read(rt, shared.seed.value_or(0));
  const std::chrono::duration<double> load_time = std::chrono::steady_clock::now() - start;

  outcome run = flags.double_precision ? rank_vertices<double>(rt, graph, flags, options, output)
                                       : rank_vertices<float>(rt, graph, flags, options, output);
  run.load_seconds = load_time.count();
  if (!run.converged && !flags.options.iterations) {
    warn(fmt::format("PageRank had not converged after {}; raise --max-iterations or --tolerance{}",
                     counted(run.supersteps, "superstep", "supersteps"),
                     flags.double_precision ? "" : ", or use --precision double"));
  }

  if (shared.json) {
    print_json(graph, run);
  } else {
    print_summary(values_take_stdout ? stderr : stdout, rt, graph, flags, run);
  }
}

}  // namespace

command pagerank_command() {
  const auto flags = std::make_shared<pagerank_flags>();
  graph::pagerank_options& options = flags->options;
  std::vector<flag> all = flags->input.flags();
  all.insert(
      all.end(),
      {number_flag("--damping", options.damping, 0, 1,
                   fmt::format("The chance of following an edge (default {})", options.damping)),
       count_flag("--iterations", options.iterations, 0, any_count, "Run exactly N supersteps"),
       number_flag("--tolerance", options.tolerance, 0, any_number,
                   "Stop when a superstep changes the ranks by at most X in total"),
       count_flag("--max-iterations", options.max_iterations, 1, any_count,
                  fmt::format("Give up on converging after N (default {})", options.max_iterations))
           .excluding({"--iterations"}),
       choice_flag<bool>("--precision", flags->double_precision,
                         {{"float", false}, {"single", false}, {"double", true}},
                         "float (default) or double"),
       text_flag("--device", "LIST", flags->devices,
                 "Run on devices, such as cuda:0 or opencl:0,opencl:1 (default: the CPU)"),
       count_flag("--top", flags->top, 0, any_count,
                  fmt::format("Show the best N vertices (default {})", flags->top)),
       text_flag("--output", "FILE", flags->output,
                 "Write every vertex's name, a tab and its value")});
  return {.name = "pagerank",
          .purpose = "Rank a graph's vertices by PageRank",
          .example = "lockstep graph pagerank edges.txt.gz --top 5 --output ranks.tsv",
          .flags = std::move(all),
          .run = [flags](const shared_flags& shared) { run_pagerank(shared, *flags); }};
}

}  // namespace lockstep::cli
