#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <lockstep/graph/csr_graph.hpp>

namespace lockstep::graph {

/// The work of one group of threads: consecutive rows of one shape, or a piece of a hub's row.
///
/// A row's arcs are dealt in turn to its lanes, and a lane's are stored in quads: four sources that
/// one instruction loads. A slice of 32 lanes is stored step by step, so a warp reads 512 adjacent
/// bytes at a time.
struct device_task {
  static constexpr std::uint32_t threads = 256;
  static constexpr std::uint32_t slice_lanes = 32;
  static constexpr std::uint32_t quad_arcs = 4;
  /// Deeper lanes need less padding and fewer sums across threads; shallower ones even out the
  /// load.
  static constexpr std::uint32_t most_depth = 16;
  /// A longer row is a hub's, and is cut into pieces of this length.
  static constexpr std::uint32_t most_arcs = threads * most_depth * quad_arcs;

  std::uint64_t first_quad;
  std::uint32_t first_row;
  std::uint32_t rows;
  std::uint32_t lanes;  ///< Threads to a row: a power of two.
  std::uint32_t depth;  ///< Quads to a lane.

  std::uint32_t quads() const {
    return (rows * lanes + slice_lanes - 1) / slice_lanes * slice_lanes * depth;
  }

  /// Updating a vertex moves as many bytes as a quad has.
  std::uint64_t cost() const { return quads() + rows; }
};

/// A graph's vertices as rows, from the most in-arcs to the fewest, cut into tasks of similar cost.
///
/// Rows of one shape are then adjacent, so a task needs no offsets and little padding, and in most
/// graphs the shares that are read most lie together and stay in cache. The schedule depends on
/// the graph alone, and fixes the order of every floating-point sum.
struct device_schedule {
  explicit device_schedule(const adjacency& in);

  std::size_t hubs() const { return hub_starts.size() - 1; }
  std::size_t pieces() const { return hub_starts.back(); }

  /// The sources that one of a task's rows, counted from its first, receives from in that task.
  std::span<const vertex> sources(const adjacency& in, std::size_t task, std::size_t row) const;

  std::vector<vertex> vertex_at;  ///< By row. Rows of one shape keep the graph's order.
  std::vector<device_task> tasks;
  std::vector<std::uint32_t> hub_starts;  ///< Each hub's first task, then the first other one.
};

}  // namespace lockstep::graph
