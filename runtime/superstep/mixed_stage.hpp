#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <mutex>
#include <string>
#include <vector>

#include <lockstep/detail/first_failure.hpp>
#include <lockstep/function_ref.hpp>

#include "superstep/side_threads.hpp"
#include "superstep/task_graph.hpp"
#include "workers/pool.hpp"

namespace lockstep::detail {

/// A stage in which device nodes may overlap with other nodes. Those run on side threads, which go
/// from one to the next without a worker. The rest are taken from a list by as many workers as can
/// have one at a time.
///
/// It is no flow graph, because a thread outside the arena could tell one that a node has finished
/// only by enqueueing, for which oneTBB would start a thread.
class mixed_stage {
 public:
  mixed_stage(const task_graph& graph, const task_graph::stage& nodes, pool& workers,
              side_threads& sides);

  /// For the leader: calls `run_node`, which must not throw, for each node after its predecessors.
  void run(function_ref<void(std::size_t)> run_node, first_failure& failure);

 private:
  struct entry {
    std::size_t node = 0;
    const std::string* device = nullptr;  // null for a worker's node
    std::vector<entry*> successors;
    std::size_t predecessors = 0;
    std::atomic<std::size_t> waiting_for = 0;
  };

  void dispatch(entry& ready) noexcept;
  void follow(entry& first) noexcept;
  void serve(std::size_t worker) noexcept;
  entry* take() noexcept;

  pool& workers_;
  side_threads& sides_;
  std::deque<entry> entries_;
  bool has_worker_nodes_ = false;
  std::size_t servers_ = 0;  // the first so many workers take from the list

  function_ref<void(std::size_t)> run_node_;
  first_failure* failure_ = nullptr;
  std::atomic<std::size_t> unfinished_ = 0;

  std::mutex mutex_;
  std::vector<entry*> listed_;  // it has room for all
  std::size_t taken_ = 0;
  std::atomic<bool> has_listed_ = false;
};

}  // namespace lockstep::detail
