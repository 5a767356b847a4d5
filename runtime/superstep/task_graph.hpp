#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <lockstep/chunking.hpp>
#include <lockstep/detail/loop_body.hpp>

#include "superstep/loop.hpp"

namespace lockstep::detail {

/// A superstep's nodes and edges. It is always acyclic.
class task_graph {
 public:
  struct vertex {
    std::string name;
    const char* kind = nullptr;
    std::string device;  // the one that it waits for, if any
    std::function<std::size_t()> extent;
    chunking chunks;
    std::unique_ptr<loop_body> body;
    loop work;
    std::vector<std::size_t> successors;
    std::vector<std::size_t> predecessors;
    std::atomic<bool> is_running = false;
  };

  /// Nodes in an order that respects the edges.
  using stage = std::vector<std::size_t>;

  std::size_t size() const noexcept { return nodes_.size(); }
  vertex& operator[](std::size_t index) noexcept { return nodes_[index]; }
  const vertex& operator[](std::size_t index) const noexcept { return nodes_[index]; }

  /// These throw `error` during a run, and `add_edge` if the edge would close a cycle.
  vertex& add_node();
  void add_edge(std::size_t from, std::size_t to);

  /// Changes with every node and edge.
  std::size_t revision() const noexcept { return revision_; }

  /// Set for the length of a run.
  std::atomic<bool>& is_running() noexcept { return is_running_; }

  /// The graph cut into stages that run one after another with no loss of overlap: a node that is
  /// ordered against every other is a stage alone, and the nodes between two such form one.
  std::vector<stage> stages() const;

  std::string dot() const;

 private:
  void begin_change();
  std::vector<std::size_t> path(std::size_t from, std::size_t to) const;
  std::vector<std::size_t> topological_order() const;

  std::deque<vertex> nodes_;
  std::size_t revision_ = 0;
  std::atomic<bool> is_running_ = false;
};

}  // namespace lockstep::detail
