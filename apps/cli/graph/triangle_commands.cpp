// triangles and lcc.

#include <algorithm>
#include <memory>
#include <numeric>

#include <fmt/core.h>

#include <lockstep/graph/triangles.hpp>

#include "analysis.hpp"
#include "commands.hpp"
#include "top_vertices.hpp"

namespace lockstep::cli {
namespace {

void run_triangles(const shared_flags& shared, const analysis_flags& flags) {
  analysis job(shared, flags);
  const std::uint64_t count =
      job.run("Counting", [&] { return graph::count_triangles(job.rt(), job.graph()); });
  job.report({.headline = "Counted " + counted(count, "triangle", "triangles"),
              .facts = {{"triangles", count}}});
}

void run_lcc(const shared_flags& shared, const analysis_flags& flags) {
  analysis job(shared, flags);
  const auto values = job.run("Counting", [&] { return graph::lcc(job.rt(), job.graph()); });
  job.write(column_of("lcc", values));
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) /
                      static_cast<double>(std::max<std::size_t>(values.size(), 1));
  job.report({.headline = fmt::format("Found a mean clustering coefficient of {:.6g}", mean),
              .facts = {{"mean", mean}},
              .column = "value",
              .top = highest(values, flags.top)});
}

}  // namespace

command triangles_command() {
  const auto flags = std::make_shared<analysis_flags>();
  return {.name = "triangles",
          .purpose = "Count the triangles, whichever way edges lead",
          .example = "lockstep graph triangles --generate kron:16",
          .flags = flags->flags({}, "", ""),
          .run = [flags](const shared_flags& shared) { run_triangles(shared, *flags); }};
}

command lcc_command() {
  const auto flags = std::make_shared<analysis_flags>();
  return {.name = "lcc",
          .purpose = "Find each vertex's local clustering coefficient",
          .example = "lockstep graph lcc edges.txt --undirected --output clustering.tsv",
          .flags = flags->flags({}, "coefficient", "most clustered vertices"),
          .run = [flags](const shared_flags& shared) { run_lcc(shared, *flags); }};
}

}  // namespace lockstep::cli
