#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>

#include <lockstep/graph/vertex_names.hpp>
#include <lockstep/numa_array.hpp>
#include <lockstep/runtime.hpp>

namespace lockstep::graph {

struct edge {
  vertex from;
  vertex to;

  friend constexpr bool operator==(edge, edge) = default;
};

enum class direction { directed, undirected };

/// Every vertex's neighbours in compressed sparse rows. Each list ascends and has no duplicates.
class adjacency {
 public:
  adjacency() = default;
  /// Adopts finished rows, unchecked: `offsets` has an entry for each vertex and one for the end.
  adjacency(numa_array<std::uint64_t> offsets, numa_array<vertex> targets) noexcept
      : offsets_(std::move(offsets)), targets_(std::move(targets)) {}

  /// The neighbours of `v` are `targets()` from `offsets()[v]` up to `offsets()[v + 1]`.
  std::span<const std::uint64_t> offsets() const noexcept {
    return {offsets_.data(), offsets_.size()};
  }
  std::span<const vertex> targets() const noexcept { return {targets_.data(), targets_.size()}; }

  std::span<const vertex> neighbours(vertex v) const noexcept {
    return {targets_.data() + offsets_[v], degree(v)};
  }
  std::size_t degree(vertex v) const noexcept { return offsets_[v + 1] - offsets_[v]; }

 private:
  numa_array<std::uint64_t> offsets_;
  numa_array<vertex> targets_;
};

/// A graph that never changes, so any number of threads may read it. It comes from `from_edges`,
/// `load` or `generate`, and may outlive the runtime that built it. Move-only.
class csr_graph {
 public:
  std::size_t vertex_count() const noexcept { return vertex_count_; }
  /// Distinct edges, self-loops included. An undirected edge counts once.
  std::uint64_t edge_count() const noexcept { return edge_count_; }
  std::uint64_t self_loop_count() const noexcept { return self_loop_count_; }
  /// How many of the input's edges repeated another and were merged with it.
  std::uint64_t merged_duplicates() const noexcept { return merged_duplicates_; }
  bool directed() const noexcept { return directed_; }

  /// An undirected edge is in the lists of both its ends, but an undirected self-loop is one arc.
  const adjacency& out() const noexcept { return out_; }
  /// The same object as `out()` when the graph is undirected.
  const adjacency& in() const noexcept { return directed_ ? in_ : out_; }

  /// The vertex as its file spells it, or its index if the graph came from no file.
  std::string name(vertex v) const { return names_[v]; }

 private:
  friend class graph_builder;
  csr_graph() = default;

  adjacency out_;
  adjacency in_;
  vertex_names names_;
  std::size_t vertex_count_ = 0;
  std::uint64_t edge_count_ = 0;
  std::uint64_t self_loop_count_ = 0;
  std::uint64_t merged_duplicates_ = 0;
  bool directed_ = false;
};

/// Builds a graph in parallel from edges in any order, merging duplicates.
///
/// Throws `lockstep::error` if an edge names a vertex that is not below `vertex_count`, or if the
/// graph exceeds `max_vertices` or the machine's memory.
csr_graph from_edges(runtime& rt, std::size_t vertex_count, std::span<const edge> edges,
                     direction kind);

}  // namespace lockstep::graph
