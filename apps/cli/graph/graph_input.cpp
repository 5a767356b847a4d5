#include "graph_input.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include <lockstep/graph/generate.hpp>

#include "shared_flags.hpp"
#include "table_flags.hpp"
#include "terminal.hpp"

namespace lockstep::cli {

namespace {

constexpr std::pair<const char*, graph::format> format_words[] = {
    {"edges", graph::format::edge_list},
    {"mtx", graph::format::matrix_market},
    {"metis", graph::format::metis},
    {"dimacs", graph::format::dimacs},
    {"graphalytics", graph::format::graphalytics},
    {"pajek", graph::format::pajek},
    {"gml", graph::format::gml},
    {"graphml", graph::format::graphml},
    {"binary", graph::format::binary},
    {"csv", graph::format::edge_list},
    {"tsv", graph::format::edge_list}};

}  // namespace

std::string_view word_for(graph::format kind) {
  return std::ranges::find(format_words, kind, [](const auto& each) { return each.second; })->first;
}

std::vector<flag> graph_input::flags() {
  return {
      text_flag("FILE", "", file, "A graph file, gzipped or not; - for standard input"),
      text_flag("--generate", "RECIPE", recipe,
                "kron:S or uniform:S (2^S vertices), or grid:N (N by N)")
          .excluding({"FILE"}),
      choice_flag<graph::format>("--format", options.format,
                                 {std::begin(format_words), std::end(format_words)},
                                 "edges, mtx, metis, dimacs, graphalytics, pajek, gml, graphml or "
                                 "binary (default: detected)")
          .excluding({"--generate"}),
      switch_flag("--directed", options.direction, graph::direction::directed,
                  "Edges lead one way (default, unless the file says otherwise)"),
      switch_flag("--undirected", options.direction, graph::direction::undirected,
                  "Edges lead both ways (default with --generate)")
          .excluding({"--directed"}),
      separator_flag(options.separator).excluding({"--generate"}),
      switch_flag("--header", options.header, true,
                  "The first row names the columns (default: detected)")
          .excluding({"--generate"}),
      switch_flag("--no-header", options.header, false, "The first row is an edge")
          .excluding({"--generate", "--header"}),
      text_flag("--from-column", "NAME", options.from_column,
                "Where edges start: a name in the header, or a number from 1")
          .excluding({"--generate"}),
      text_flag("--to-column", "NAME", options.to_column, "Where edges end")
          .excluding({"--generate"}),
      text_flag("--weight-column", "NAME", options.weight_column,
                "The column, or the GML or GraphML attribute, that holds the weights")
          .excluding({"--generate"}),
      number_flag("--missing-weight", options.missing_weight, 0, 1e300,
                  "What an edge without a weight weighs")
          .excluding({"--generate"}),
      decimal_flag(options.decimal_mark, "weight").excluding({"--generate"}),
  };
}

graph::csr_graph graph_input::read(runtime& rt, std::uint64_t seed) const {
  if (file) {
    const progress_note note("Reading");
    graph::load_options chosen = options;
    chosen.on_warning = warn;
    return graph::load(rt, *file, chosen);
  }
  if (!recipe) throw usage_error("name a graph FILE, or make one with --generate kron:16");
  try {
    const progress_note note("Generating");
    return graph::generate(rt, *recipe,
                           {.seed = seed,
                            .direction = options.direction.value_or(graph::direction::undirected),
                            .weighted = options.weights != graph::weighting::ignored});
  } catch (const graph::bad_recipe& mistake) {
    throw usage_error(fmt::format("--generate: {}", mistake.what()));
  }
}

std::string graph_input::describe(const graph::csr_graph& graph) const {
  const std::string name = file == "-" ? "standard input" : file.value_or(recipe.value_or(""));
  return fmt::format("{}: {}, {}, {} ({}, {} merged)", name,
                     graph.directed() ? "directed" : "undirected",
                     counted(graph.vertex_count(), "vertex", "vertices"),
                     counted(graph.edge_count(), "edge", "edges"),
                     counted(graph.self_loop_count(), "self-loop", "self-loops"),
                     counted(graph.merged_duplicates(), "duplicate", "duplicates"));
}

}  // namespace lockstep::cli
