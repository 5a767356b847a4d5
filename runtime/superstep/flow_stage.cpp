#include "superstep/flow_stage.hpp"

#include <unordered_map>
#include <vector>

#include <oneapi/tbb/flow_graph.h>

namespace lockstep::detail {

using tbb::flow::continue_msg;
using flow_node = tbb::flow::continue_node<continue_msg>;

struct flow_stage::flow {
  tbb::task_group_context context{tbb::task_group_context::isolated};
  tbb::flow::graph graph{context};
  std::unordered_map<std::size_t, flow_node> nodes;
  std::vector<flow_node*> sources;
  function_ref<void(std::size_t)> run_node;
};

flow_stage::flow_stage(const task_graph& graph, const task_graph::stage& nodes)
    : flow_(std::make_unique<flow>()) {
  for (const std::size_t index : nodes) {
    const auto body = [self = flow_.get(), index](continue_msg) { self->run_node(index); };
    flow_node& added = flow_->nodes.try_emplace(index, flow_->graph, body).first->second;
    bool is_source = true;
    for (const std::size_t earlier : graph[index].predecessors) {
      if (const auto found = flow_->nodes.find(earlier); found != flow_->nodes.end()) {
        tbb::flow::make_edge(found->second, added);
        is_source = false;
      }
    }
    if (is_source) flow_->sources.push_back(&added);
  }
}

flow_stage::~flow_stage() = default;

bool flow_stage::run(function_ref<void(std::size_t)> run_node) {
  flow_->run_node = run_node;
  for (flow_node* source : flow_->sources) source->try_put(continue_msg());
  flow_->graph.wait_for_all();
  if (!flow_->graph.is_cancelled()) return true;
  flow_->graph.reset();
  return false;
}

}  // namespace lockstep::detail
