#pragma once

#include <concepts>
#include <cstddef>
#include <optional>

namespace lockstep {
namespace detail {
class task_graph;
}

class superstep;

/// A handle to one node of a superstep. It is cheap to copy, and valid while the superstep lives.
class node {
 public:
  /// Makes this node start only when the `earlier` ones have finished. Throws `error`, and adds no
  /// edge from that node on, if one belongs to another superstep or would close a cycle.
  template <std::derived_from<node>... Nodes>
  const node& after(const Nodes&... earlier) const {
    (add_edge_from(earlier), ...);
    return *this;
  }

 private:
  friend superstep;
  template <class T>
  friend class value_node;

  [[noreturn]] void refuse_early_read() const;
  node(detail::task_graph& graph, std::size_t index) noexcept : graph_(&graph), index_(index) {}
  void add_edge_from(const node& earlier) const;

  detail::task_graph* graph_;
  std::size_t index_;
};

/// A `reduce` node, or a `task` node whose body returns something.
template <class T>
class value_node : public node {
 public:
  template <std::derived_from<node>... Nodes>
  const value_node& after(const Nodes&... earlier) const {
    node::after(earlier...);
    return *this;
  }

  /// The result of the node's latest finished run. Read it between runs, or in a node that is
  /// ordered after this one; a node ordered before it sees the previous run's. Before the first
  /// run, a `reduce` gives its identity and a `task` throws `error`.
  const T& value() const {
    if (!result_->has_value()) refuse_early_read();
    return **result_;  // NOLINT(bugprone-unchecked-optional-access): checked above
  }

 private:
  friend superstep;
  value_node(const node& handle, const std::optional<T>& result) noexcept
      : node(handle), result_(&result) {}

  const std::optional<T>* result_;
};

}  // namespace lockstep
