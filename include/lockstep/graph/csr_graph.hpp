#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <lockstep/graph/arc_weights.hpp>
#include <lockstep/graph/vertex.hpp>
#include <lockstep/numa_array.hpp>
#include <lockstep/runtime.hpp>

namespace lockstep::graph {

struct graph_parts;

struct edge {
  vertex from;
  vertex to;

  friend constexpr bool operator==(edge, edge) = default;
};

enum class direction { directed, undirected };

/// Every vertex's neighbours in compressed sparse rows. Each list ascends and has no duplicates.
class adjacency {
 public:
  /// The neighbours of `v` are `targets()` from `offsets()[v]` up to `offsets()[v + 1]`.
  std::span<const std::uint64_t> offsets() const noexcept { return offsets_; }
  std::span<const vertex> targets() const noexcept { return targets_; }
  const arc_weights& weights() const noexcept { return weights_; }

  std::span<const vertex> neighbours(vertex v) const noexcept {
    return {targets_.data() + offsets_[v], degree(v)};
  }
  /// The indexes of the arcs of `v`, in `targets()` and `weights()`.
  range arcs(vertex v) const noexcept { return {offsets_[v], offsets_[v + 1]}; }
  std::size_t degree(vertex v) const noexcept { return offsets_[v + 1] - offsets_[v]; }

 private:
  friend class graph_builder;

  std::span<const std::uint64_t> offsets_;
  std::span<const vertex> targets_;
  arc_weights weights_;
};

/// A graph that never changes, so any number of threads may read it. It comes from `from_edges`,
/// `load` or `generate`, and may outlive the runtime that built it. Copies share their memory.
class csr_graph {
 public:
  std::size_t vertex_count() const noexcept { return vertex_count_; }
  /// Distinct edges, self-loops included. An undirected edge counts once.
  std::uint64_t edge_count() const noexcept { return edge_count_; }
  std::uint64_t self_loop_count() const noexcept { return self_loop_count_; }
  /// How many of the input's edges repeated another and were merged with it.
  std::uint64_t merged_duplicates() const noexcept { return merged_duplicates_; }
  bool directed() const noexcept { return directed_; }

  /// Algorithms that can use weights do so if the graph has them.
  bool weighted() const noexcept { return weighted_; }
  const graph::weight_summary& weight_summary() const noexcept { return weight_summary_; }

  /// An undirected edge is in the lists of both its ends, but an undirected self-loop is one arc.
  const adjacency& out() const noexcept { return out_; }
  /// The same object as `out()` when the graph is undirected.
  const adjacency& in() const noexcept { return directed_ ? in_ : out_; }

  /// The vertex as its file's edges spell it, or its index if the graph came from no file.
  std::string name(vertex v) const;
  /// The vertex of exactly this name. Unless names are numbers, it looks at each in turn.
  std::optional<vertex> find(std::string_view name) const;

  /// Whether the file gave vertices text to be shown by, as Pajek, GML and GraphML can.
  bool has_labels() const noexcept;
  /// Empty if there is none. Labels need not differ.
  std::string_view label(vertex v) const noexcept;

 private:
  friend class graph_builder;
  csr_graph() = default;

  adjacency out_;
  adjacency in_;
  std::shared_ptr<const graph_parts> parts_;
  graph::weight_summary weight_summary_;
  std::size_t vertex_count_ = 0;
  std::uint64_t edge_count_ = 0;
  std::uint64_t self_loop_count_ = 0;
  std::uint64_t merged_duplicates_ = 0;
  bool directed_ = false;
  bool weighted_ = false;
};

/// Builds a graph in parallel from edges in any order, merging duplicates.
///
/// Throws `lockstep::error` if an edge names a vertex that is not below `vertex_count`, or if the
/// graph exceeds `max_vertices` or the machine's memory.
csr_graph from_edges(runtime& rt, std::size_t vertex_count, std::span<const edge> edges,
                     direction kind);

/// The same, with a weight for each edge. The order of the edges cannot change a merged weight.
csr_graph from_edges(runtime& rt, std::size_t vertex_count, std::span<const edge> edges,
                     std::span<const double> weights, direction kind,
                     merging duplicates = merging::sum);

}  // namespace lockstep::graph
