#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gap.hpp"
#include "harness/race.hpp"

namespace lockstep::bench {

struct graph_setup {
  std::size_t workers = 0;
  std::optional<gap_suite> gap;       ///< Unset, Lockstep runs without it.
  std::optional<std::string> python;  ///< An interpreter that has NetworKit and igraph.
};

/// Twenty rounds of float PageRank on a generated graph, without and with our preparation.
/// `run_target` is the least ratio to GAP that the rounds alone aim for.
std::vector<race> pagerank_races(const graph_setup& setup, const std::string& recipe,
                                 double run_target);

/// Twenty rounds of the example's vertex-program PageRank, against `graph::pagerank`.
std::vector<race> program_races(const graph_setup& setup, const std::string& recipe);

/// The whole calls of `bfs`, `sssp` and `wcc` on a generated graph, from a new source each round.
std::vector<race> traversal_races(const graph_setup& setup, const std::string& recipe);

/// Whole calls on a generated graph: triangles and LCC beside GAP's count, label propagation beside
/// a plain loop, and weighted and personalised PageRank beside the plain kind.
std::vector<race> clustering_races(const graph_setup& setup, const std::string& recipe);

/// Louvain and Leiden on a generated graph, with the modularities shown on standard error.
std::vector<race> community_races(const graph_setup& setup, const std::string& recipe);

/// The time and the peak memory to turn a generated graph's edge list into a graph.
std::vector<race> load_races(const graph_setup& setup, const std::string& recipe);

/// From the edge list as text to its components, with the `lockstep` command.
race answer_race(const graph_setup& setup, const std::string& recipe);

/// The first argument with which `load_races` starts this program to load a file.
inline constexpr std::string_view load_mode = "--as-loader";
/// That process's `main`. The arguments are the file, its direction and the number of workers.
int load_main(char** arguments);

}  // namespace lockstep::bench
