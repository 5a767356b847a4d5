#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <lockstep/graph/csr_graph.hpp>
#include <lockstep/graph/detail/program_body.hpp>
#include <lockstep/range.hpp>

namespace lockstep::detail::pregel {

/// A graph's vertices, cut into blocks of about equal work, and its hubs, cut into pieces. The cuts
/// are where sums are bracketed, so they depend on the graph alone.
class block_map {
 public:
  /// Work is counted in arcs. Calling the program for a vertex takes about as long as this many.
  static constexpr std::uint64_t vertex_cost = 4;

  struct block {
    range groups;
    std::uint64_t cost = 0;
    range pieces;
  };

  /// The messages that one hub gets from a range of senders.
  struct piece {
    vertex hub;
    vertex first_sender;
    vertex stop_sender;
  };

  block_map(const graph::csr_graph& graph, bool cut_hubs);

  std::span<const block> blocks() const noexcept { return blocks_; }
  /// By hub and then by sender. A hub's pieces cover all vertices.
  std::span<const piece> pieces() const noexcept { return pieces_; }

  std::size_t group_count() const noexcept { return block_of_group_.size(); }
  std::size_t block_of(vertex v) const noexcept { return block_of_group_[v / group_size]; }
  range vertices_of(range groups) const noexcept;
  /// All of a group's vertices.
  mask members(std::size_t group) const noexcept;

 private:
  void cut_if_hub(const graph::csr_graph& graph, vertex v);

  std::size_t vertex_count_;
  std::vector<block> blocks_;
  std::vector<piece> pieces_;
  std::vector<std::uint32_t> block_of_group_;
};

/// The total degree of some of the vertices of the group that starts at `first`.
std::uint64_t arcs_of(const graph::adjacency& lists, vertex first, mask set);

}  // namespace lockstep::detail::pregel
