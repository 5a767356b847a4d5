#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <lockstep/graph/csr_graph.hpp>
#include <lockstep/numa_array.hpp>
#include <lockstep/runtime.hpp>

namespace lockstep::graph::triangles {

/// A graph's neighbours in either direction, numbered so that no vertex has many below itself.
///
/// That takes numbering from the largest degree down, which bounds the search for triangles by
/// edges^1.5 (Chiba and Nishizeki, 1985). An undirected graph of even degrees gains nothing by it,
/// and its own rows are used.
class ordered_rows {
 public:
  /// Renumbered rows are padded to a multiple of this, with the number `vertex_count()`. A longer
  /// block saves branches, and costs memory and reads past the end of a search.
  static constexpr std::size_t block = 8;

  /// Whether to record which neighbours in a directed graph are joined both ways.
  enum class two_way { ignore, record };

  /// `graph` must outlive this.
  ordered_rows(runtime& rt, const csr_graph& graph, two_way pairs);

  std::size_t vertex_count() const noexcept { return offsets_.size() - 1; }
  bool renumbered() const noexcept { return !numbers_.empty(); }
  /// The number here of the graph's vertex `v`.
  vertex number_of(vertex v) const noexcept { return renumbered() ? numbers_[v] : v; }

  /// As in `adjacency`: rows ascend and have no duplicates but the padding. Self-loops remain.
  std::span<const std::uint64_t> offsets() const noexcept { return offsets_; }
  std::span<const vertex> targets() const noexcept { return targets_; }
  /// If recorded, how many arcs each of `targets()` stands for: 1 or 2.
  std::span<const std::uint8_t> arc_counts() const noexcept { return arc_counts_; }

 private:
  std::span<const std::uint64_t> offsets_;
  std::span<const vertex> targets_;
  numa_array<vertex> numbers_;
  numa_array<std::uint64_t> own_offsets_;
  numa_array<vertex> own_targets_;
  numa_array<std::uint8_t> arc_counts_;
};

}  // namespace lockstep::graph::triangles
