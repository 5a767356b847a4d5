// wcc, cdlp, louvain and leiden: each puts every vertex in a group, named after a vertex.

#include <memory>
#include <vector>

#include <fmt/core.h>

#include <lockstep/graph/cdlp.hpp>
#include <lockstep/graph/communities.hpp>
#include <lockstep/graph/wcc.hpp>

#include "analysis.hpp"
#include "commands.hpp"
#include "top_vertices.hpp"

namespace lockstep::cli {
namespace {

struct cdlp_flags : analysis_flags {
  graph::cdlp_options options;
};

struct community_flags : analysis_flags {
  graph::community_options options;
};

void report_groups(analysis& job, const analysis_flags& flags, const std::string& noun,
                   const numa_array<graph::vertex>& labels, findings found) {
  job.write(
      {.name = noun,
       .append = [&](std::string& text, graph::vertex v) { text += job.graph().name(labels[v]); },
       .holds_names = true});
  std::vector<std::uint32_t> sizes(labels.size());
  for (const graph::vertex label : labels) ++sizes[label];
  found.column = "size";
  found.top = highest(sizes.size(), flags.top, [&](graph::vertex v) {
    return sizes[v] == 0 ? std::nullopt : std::optional(sizes[v]);
  });
  job.report(found);
}

void run_wcc(const shared_flags& shared, const analysis_flags& flags) {
  analysis job(shared, flags);
  const auto result = job.run("Joining", [&] { return graph::wcc(job.rt(), job.graph()); });
  report_groups(job, flags, "component", result.labels,
                {.headline = "Found " + counted(result.count, "component", "components"),
                 .facts = {{"components", result.count}}});
}

void run_cdlp(const shared_flags& shared, const cdlp_flags& flags) {
  analysis job(shared, flags);
  graph::cdlp_options options = flags.options;
  options.guard = job.guard();
  const auto result =
      job.run("Propagating", [&] { return graph::cdlp(job.rt(), job.graph(), options); });
  report_groups(
      job, flags, "community", result.labels,
      {.headline = fmt::format(
           "Label propagation {} {} {} {}", result.converged ? "settled on" : "left",
           counted(result.count, "community", "communities"), result.converged ? "in" : "after",
           counted(result.supersteps, "superstep", "supersteps")),
       .facts = {{"communities", result.count},
                 {"supersteps", result.supersteps},
                 {"converged", result.converged}}});
}

using community_finder = graph::community_result (*)(runtime&, const graph::csr_graph&,
                                                     const graph::community_options&);

command community_command(const std::string& name, const std::string& title,
                          const std::string& purpose, community_finder find) {
  const auto flags = std::make_shared<community_flags>();
  flags->weights = weights_are::optional;
  flags->step = "level";
  const auto run = [=](const shared_flags& shared) {
    analysis job(shared, *flags);
    graph::community_options options = flags->options;
    options.guard = job.guard();
    options.seed = shared.seed.value_or(0);
    const auto result = job.run("Grouping", [&] { return find(job.rt(), job.graph(), options); });
    report_groups(job, *flags, "community", result.labels,
                  {.headline = fmt::format("{} found {} with modularity {:.4f}", title,
                                           counted(result.count, "community", "communities"),
                                           result.modularity),
                   .facts = {{"communities", result.count},
                             {"modularity", result.modularity},
                             {"levels", result.levels}}});
  };
  const std::vector<flag> own = {
      number_flag("--resolution", flags->options.resolution, 0, any_number,
                  "Above the default of 1, communities are smaller"),
      count_flag("--iterations", flags->options.iterations, 1, any_count,
                 "Run up to N passes, each from the last one's result")};
  return {.name = name,
          .purpose = purpose,
          .example = "lockstep graph " + name + " edges.csv --weighted --output communities.csv",
          .flags = flags->flags(own, "community", "largest communities"),
          .run = run};
}

}  // namespace

command wcc_command() {
  const auto flags = std::make_shared<analysis_flags>();
  return {.name = "wcc",
          .purpose = "Find the connected components, whichever way edges lead",
          .example = "lockstep graph wcc edges.txt --output components.tsv",
          .flags = flags->flags({}, "component", "largest components"),
          .run = [flags](const shared_flags& shared) { run_wcc(shared, *flags); }};
}

command cdlp_command() {
  const auto flags = std::make_shared<cdlp_flags>();
  flags->step = "superstep";
  const flag iterations =
      count_flag("--iterations", flags->options.iterations, 0, any_count,
                 fmt::format("Run up to N supersteps (default {})", flags->options.iterations));
  return {.name = "cdlp",
          .purpose = "Find communities by label propagation",
          .example = "lockstep graph cdlp edges.txt --iterations 5 --output labels.tsv",
          .flags = flags->flags({iterations}, "community", "largest communities"),
          .run = [flags](const shared_flags& shared) { run_cdlp(shared, *flags); }};
}

command louvain_command() {
  return community_command("louvain", "Louvain", "Find communities of high modularity",
                           graph::louvain);
}

command leiden_command() {
  return community_command("leiden", "Leiden", "Find connected communities of high modularity",
                           graph::leiden);
}

}  // namespace lockstep::cli
