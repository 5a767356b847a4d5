#pragma once

#include <cstddef>
#include <memory>

#include <lockstep/function_ref.hpp>

#include "superstep/task_graph.hpp"

namespace lockstep::detail {

/// A stage whose nodes may overlap, as a oneTBB flow graph. Only the pool's leader may make, run or
/// destroy one, because the graph belongs to the arena that it is made in.
class flow_stage {
 public:
  flow_stage(const task_graph& graph, const task_graph::stage& nodes);
  ~flow_stage();

  /// Calls `run_node`, which must not throw, for each node after its predecessors. Returns false if
  /// a node cancelled the graph through oneTBB.
  bool run(function_ref<void(std::size_t)> run_node);

 private:
  struct flow;
  std::unique_ptr<flow> flow_;
};

}  // namespace lockstep::detail
