// bfs and sssp: how far each vertex is from one of them.

#include <cmath>
#include <limits>
#include <memory>

#include <fmt/core.h>

#include <lockstep/graph/bfs.hpp>
#include <lockstep/graph/sssp.hpp>

#include "analysis.hpp"
#include "commands.hpp"
#include "top_vertices.hpp"

namespace lockstep::cli {
namespace {

struct distance_flags : analysis_flags {
  std::optional<std::string> source;
  graph::sssp_options options;

  flag source_flag() {
    return text_flag("--source", "NAME", source, "The vertex to start from, by name or by label");
  }
  const std::string& source_name() const {
    if (!source) throw usage_error("name the vertex to start from with --source NAME");
    return *source;
  }
};

/// `distance(v)` is empty for a vertex that was not reached, which is written as `never`.
template <class Distance>
void report_distances(analysis& job, const distance_flags& flags, findings found,
                      graph::vertex source, std::size_t reached, std::string_view never,
                      Distance distance) {
  const graph::csr_graph& graph = job.graph();
  job.write({found.column, [&](std::string& text, graph::vertex v) {
               const auto value = distance(v);
               value ? append_digits(text, *value) : void(text += never);
             }});
  found.headline += fmt::format(" from {} reached {}", printable(graph.name(source)),
                                counted(reached, "vertex", "vertices"));
  found.facts["source"] = graph.name(source);
  found.facts["reached"] = reached;
  found.top = highest(graph.vertex_count(), flags.top, distance);
  if (reached == 1 && graph.in().degree(source) > graph.out().degree(source)) {
    found.details += "No edge leads out of it; --undirected follows edges both ways\n";
  }
  job.report(found);
}

void run_bfs(const shared_flags& shared, const distance_flags& flags) {
  const std::string& name = flags.source_name();
  analysis job(shared, flags);
  const graph::vertex source = job.source(name);
  const auto result =
      job.run("Searching", [&] { return graph::bfs(job.rt(), job.graph(), source); });
  const auto depth = [&](graph::vertex v) {
    return result.depths[v] == graph::unreached ? std::nullopt : std::optional(result.depths[v]);
  };
  // Graphalytics marks what was not reached with the greatest 64-bit integer.
  report_distances(job, flags, {.headline = "BFS", .column = "depth"}, source, result.reached,
                   "9223372036854775807", depth);
}

void run_sssp(const shared_flags& shared, const distance_flags& flags) {
  const std::string& name = flags.source_name();
  analysis job(shared, flags);
  const graph::vertex source = job.source(name);
  const auto result = job.run(
      "Searching", [&] { return graph::sssp(job.rt(), job.graph(), source, flags.options); });
  const auto distance = [&](graph::vertex v) {
    return std::isinf(result.distances[v]) ? std::nullopt : std::optional(result.distances[v]);
  };
  report_distances(
      job, flags,
      {.headline = "Shortest paths",
       .facts = {{"delta", result.delta}},
       .details = job.graph().weighted() ? "" : "There are no weights, so each edge has length 1\n",
       .column = "distance"},
      source, result.reached, "Infinity", distance);
}

}  // namespace

command bfs_command() {
  const auto flags = std::make_shared<distance_flags>();
  return {.name = "bfs",
          .purpose = "Count the edges from one vertex to each other",
          .example = "lockstep graph bfs friends.csv --undirected --source Ann --output hops.csv",
          .flags = flags->flags({flags->source_flag()}, "depth", "farthest vertices"),
          .run = [flags](const shared_flags& shared) { run_bfs(shared, *flags); }};
}

command sssp_command() {
  const auto flags = std::make_shared<distance_flags>();
  flags->weights = weights_are::lengths;
  const flag delta =
      number_flag("--delta", flags->options.delta, std::numeric_limits<double>::min(), any_number,
                  "The width of a bucket of distances, which changes only the speed");
  return {.name = "sssp",
          .purpose = "Measure the shortest paths from one vertex, with weights as lengths",
          .example = "lockstep graph sssp roads.gr --source 1 --output distances.tsv",
          .flags = flags->flags({flags->source_flag(), delta}, "distance", "farthest vertices"),
          .run = [flags](const shared_flags& shared) { run_sssp(shared, *flags); }};
}

}  // namespace lockstep::cli
