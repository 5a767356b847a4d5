#pragma once

#include <cstddef>
#include <limits>
#include <span>
#include <vector>

#include <lockstep/layout.hpp>
#include <lockstep/range.hpp>

namespace lockstep::detail {

/// The domain tree reshaped for meeting: each node is one cache line at which a few members, or a
/// few groups' delegates, count themselves in. Barriers, reductions and stealing share this shape.
///
/// No node mixes parts of two shared caches, NUMA nodes or packages: it holds each of them whole,
/// or lies within one. So each is joined to the rest by a single edge.
class combining_tree {
 public:
  static constexpr std::size_t no_parent = std::numeric_limits<std::size_t>::max();
  static constexpr std::size_t root = 0;

  /// Arrivals at one line take turns, at a transfer each, and a level costs about three. Eight
  /// keeps both small, and matches the cores of one L3 on many servers.
  static constexpr std::size_t default_fan_in = 8;

  struct node {
    range members;
    std::size_t parent = no_parent;
    /// Where each input but the first starts. An input is a child node or one member.
    std::vector<std::size_t> seams;

    std::size_t inputs() const noexcept { return seams.size() + 1; }
  };

  /// For the first `members` workers of a layout.
  combining_tree(const layout& workers, std::size_t members);

  /// For some of its workers, in ascending order.
  combining_tree(const layout& workers, std::span<const std::size_t> members);

  /// For members whose places are unknown: groups of consecutive indexes.
  combining_tree(std::size_t members, std::size_t fan_in);

  /// Parents come before their children.
  const std::vector<node>& nodes() const noexcept { return nodes_; }
  const node& operator[](std::size_t index) const noexcept { return nodes_[index]; }
  std::size_t members() const noexcept { return entries_.size(); }

  /// The node at which a member is an input.
  std::size_t entry(std::size_t member) const noexcept { return entries_[member]; }

 private:
  struct sketch;
  static sketch outline(const layout& workers, const domain& part,
                        std::span<const std::size_t> members);
  static sketch gather(std::vector<sketch> inputs, std::size_t fan_in);
  static sketch gather(range members, std::size_t fan_in);
  void add(const sketch& group, std::size_t parent);

  std::vector<node> nodes_;
  std::vector<std::size_t> entries_;
};

}  // namespace lockstep::detail
