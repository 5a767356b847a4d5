#include <algorithm>
#include <memory>
#include <vector>

#include <fmt/core.h>

#include <lockstep/graph/wcc.hpp>

#include "analysis.hpp"
#include "commands.hpp"
#include "top_vertices.hpp"

namespace lockstep::cli {
namespace {

void add_line(findings& found, std::string_view topic, const std::string& text) {
  found.details += fmt::format("  {:<12}{}\n", topic, text);
}

/// A directed graph's degrees count the edges in and out.
void describe_degrees(const graph::csr_graph& graph, std::size_t top, findings& found) {
  const auto degree = [&](graph::vertex v) {
    return graph.out().degree(v) + (graph.directed() ? graph.in().degree(v) : 0);
  };
  found.column = "degree";
  found.top =
      highest(graph.vertex_count(), top, [&](graph::vertex v) { return std::optional(degree(v)); });

  std::vector<std::size_t> degrees(std::max<std::size_t>(graph.vertex_count(), 1));
  for (graph::vertex v = 0; v < graph.vertex_count(); ++v) degrees[v] = degree(v);
  const auto isolated =
      std::min(static_cast<std::size_t>(std::ranges::count(degrees, 0U)), graph.vertex_count());
  const auto [least, most] = std::ranges::minmax(degrees);
  const auto median = degrees.begin() + std::ssize(degrees) / 2;
  std::nth_element(degrees.begin(), median, degrees.end());
  const double mean = static_cast<double>(graph.out().targets().size()) *
                      (graph.directed() ? 2 : 1) / static_cast<double>(degrees.size());

  found.facts["isolated"] = isolated;
  found.facts["degrees"] = {{"min", least}, {"median", *median}, {"mean", mean}, {"max", most}};
  add_line(found, "Degrees",
           fmt::format("{} to {}, median {}, mean {:.4g}; {}", with_commas(least),
                       with_commas(most), with_commas(*median), mean,
                       counted(isolated, "vertex has no edge", "vertices have no edge")));
}

void describe_weights(const graph::csr_graph& graph, findings& found) {
  if (!graph.weighted()) return add_line(found, "Weights", "none");
  const auto [least, greatest, mean, whole] = graph.weight_summary();
  found.facts["weights"] = {{"min", least}, {"mean", mean}, {"max", greatest}};
  add_line(found, "Weights",
           fmt::format("{:.6g} to {:.6g}, mean {:.6g}{}", least, greatest, mean,
                       whole ? ", all whole numbers" : ""));
}

void run_info(const shared_flags& shared, const analysis_flags& flags) {
  analysis job(shared, flags);
  const graph::csr_graph& graph = job.graph();
  findings found{.headline = "Surveyed"};
  if (const auto& file = job.file()) {
    found.facts["format"] = word_for(file->format);
    add_line(found, "Format",
             fmt::format("{}{}", graph::name_of(file->format),
                         graph.has_labels() ? ", with labels" : ""));
  }
  describe_weights(graph, found);
  describe_degrees(graph, flags.top, found);

  const auto components = job.run("Joining", [&] { return graph::wcc(job.rt(), graph); });
  std::vector<std::size_t> sizes(graph.vertex_count() + 1);
  for (const graph::vertex label : components.labels) ++sizes[label];
  const std::size_t largest = std::ranges::max(sizes);
  found.facts["components"] = components.count;
  found.facts["largest_component"] = largest;
  add_line(found, "Components",
           fmt::format("{}; the largest has {}", with_commas(components.count),
                       counted(largest, "vertex", "vertices")));
  job.report(found);
}

}  // namespace

command info_command() {
  const auto flags = std::make_shared<analysis_flags>();
  flags->weights = weights_are::kept;
  return {.name = "info",
          .purpose = "Describe a graph: its format, size, weights, degrees and components",
          .example = "lockstep graph info edges.txt.gz",
          .flags = flags->flags({}, "", "best connected vertices"),
          .run = [flags](const shared_flags& shared) { run_info(shared, *flags); }};
}

}  // namespace lockstep::cli
