#include <algorithm>
#include <charconv>
#include <memory>
#include <vector>

#include <fmt/core.h>

#include <lockstep/graph/pagerank.hpp>

#include "analysis.hpp"
#include "commands.hpp"
#include "device_list.hpp"
#include "top_vertices.hpp"

namespace lockstep::cli {
namespace {

struct pagerank_flags : analysis_flags {
  graph::pagerank_options options;
  std::vector<std::string> sources;
  std::optional<std::string> devices;  ///< Their ids, separated by commas.
  bool double_precision = false;
};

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
void rank_vertices(analysis& job, const pagerank_flags& flags,
                   const graph::pagerank_options& options) {
  const auto result =
      job.run("Ranking", [&] { return graph::pagerank<Real>(job.rt(), job.graph(), options); });
  job.write(column_of("pagerank", result.values));

  const std::string steps = counted(result.supersteps, "superstep", "supersteps");
  if (!result.converged && !options.iterations) {
    warn(fmt::format("PageRank had not converged after {}; raise --max-iterations or --tolerance{}",
                     steps, flags.double_precision ? "" : ", or use --precision double"));
  }
  findings found{.headline = fmt::format("PageRank {} {}",
                                         options.iterations ? "ran"
                                         : result.converged ? "converged in"
                                                            : "stopped after",
                                         steps),
                 .facts = {{"supersteps", result.supersteps}, {"converged", result.converged}},
                 .column = "value",
                 .top = highest(result.values, flags.top),
                 .prepare_seconds = result.prepare_seconds};
  for (auto& [v, value] : found.top) value = as_written(result.values[v]);
  if (!options.devices.empty()) found.facts["devices"] = devices_json(options.devices);
  for (const device& each : options.devices) {
    found.where += (found.where.empty() ? "" : ", ") + each.id();
  }
  job.report(found);
}

void run_pagerank(const shared_flags& shared, const pagerank_flags& flags) {
  graph::pagerank_options options = flags.options;
  if (flags.devices) options.devices = open_devices(*flags.devices);
  graph::check(options);

  analysis job(shared, flags);
  options.guard = job.guard();
  for (const std::string& name : flags.sources) options.sources.push_back({job.source(name)});
  flags.double_precision ? rank_vertices<double>(job, flags, options)
                         : rank_vertices<float>(job, flags, options);
}

}  // namespace

command pagerank_command() {
  const auto flags = std::make_shared<pagerank_flags>();
  flags->weights = weights_are::optional;
  flags->step = "superstep";
  graph::pagerank_options& options = flags->options;
  const std::vector<flag> own = {
      {"--source", "NAME", "Jump to this vertex alone; repeat the flag for several",
       [&names = flags->sources](const std::string& name) { names.push_back(name); },
       flag::takes::word_each_time},
      number_flag("--damping", options.damping, 0, 1,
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
                "Run on devices, such as cuda:0 or opencl:0,opencl:1 (default: the CPU)")};
  return {.name = "pagerank",
          .purpose = "Rank a graph's vertices by PageRank",
          .example = "lockstep graph pagerank edges.txt.gz --top 5 --output ranks.tsv",
          .flags = flags->flags(own, "rank", "best vertices"),
          .run = [flags](const shared_flags& shared) { run_pagerank(shared, *flags); }};
}

}  // namespace lockstep::cli
