// Runs a task graph stage by stage: a lone node on the leader, and several as a flow graph or,
// if some are for devices, as a mixed stage.

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include <lockstep/stop_scope.hpp>
#include <lockstep/superstep.hpp>

#include "superstep/flow_stage.hpp"
#include "superstep/mixed_stage.hpp"
#include "superstep/scheduler.hpp"
#include "superstep/task_graph.hpp"
#include "trace/bytes_copied.hpp"

namespace lockstep {

using detail::first_failure;
using detail::pool;
using detail::tracing::tag;

struct superstep::state final : detail::watchdog::subject {
  struct stage {
    detail::task_graph::stage nodes;
    std::unique_ptr<detail::flow_stage> flow;  // made at its first use
    std::unique_ptr<detail::mixed_stage> mixed;
  };

  explicit state(std::shared_ptr<detail::scheduler> shared) : scheduler(std::move(shared)) {}
  ~state() { forget_stages(); }

  void forget_stages() {
    for (stage& each : stages) {
      if (each.flow) scheduler->retire(std::move(each.flow));
    }
    stages.clear();
  }

  void plan_stages() {
    if (planned_revision == graph.revision()) return;
    forget_stages();
    traced.close();
    for (auto& nodes : graph.stages()) {
      const auto is_for_device = [&](std::size_t index) { return !graph[index].device.empty(); };
      auto mixed = nodes.size() > 1 && std::ranges::any_of(nodes, is_for_device)
                       ? std::make_unique<detail::mixed_stage>(graph, nodes, scheduler->workers(),
                                                               scheduler->sides())
                       : nullptr;
      stages.push_back({std::move(nodes), nullptr, std::move(mixed)});
    }
    planned_revision = graph.revision();
  }

  detail::tracing::description describe() const {
    auto about = scheduler->describe(detail::tracing::series_kind::graph, "graph of ");
    about.nodes.resize(graph.size());
    for (const stage& each : stages) {
      std::string name;
      for (const std::size_t index : each.nodes) {
        const auto& node = graph[index];
        about.nodes[index] = {node.name, node.kind, node.device, about.stages.size(),
                              node.predecessors};
        name += (index == each.nodes.front() ? "" : " + ") + node.name;
      }
      about.name += (about.stages.empty() ? "" : ", ") + name;
      about.stages.push_back(std::move(name));
    }
    return about;
  }

  // The flag is relaxed because only the watchdog reads it.
  void run_node(std::size_t index, first_failure& failure, const tag& work) noexcept {
    if (failure.has_happened()) return;
    auto& node = graph[index];
    node.is_running.store(true, std::memory_order_relaxed);
    detail::tracing::stint on_device;
    if (!node.device.empty()) on_device.begin(work);
    const std::uint64_t copied = on_device.is_timed() ? detail::tracing::bytes_copied : 0;
    failure.guard([&] {
      scheduler->run(node.work, detail::chunk_plan(node.extent(), node.chunks), *node.body, failure,
                     work);
    });
    if (on_device.is_timed()) {
      on_device.end({detail::tracing::party::role::device, detail::tracing::intern(node.device)},
                    detail::tracing::bytes_copied - copied);
    }
    node.is_running.store(false, std::memory_order_relaxed);
    scheduler->workers().beat();
    if (!node.device.empty()) ++device_nodes_done;
  }

  void run_as_flow(stage& overlapping, first_failure& failure,
                   function_ref<void(std::size_t)> run_one) {
    if (!overlapping.flow) {
      scheduler->destroy_retired();
      overlapping.flow = std::make_unique<detail::flow_stage>(graph, overlapping.nodes);
    }
    const auto taken = scheduler->workers().take_helpers();
    const pool::call_for_tasks calling(scheduler->workers());
    if (!overlapping.flow->run(run_one)) {
      failure.rethrow();
      throw cancelled("the superstep was cancelled through oneTBB");
    }
  }

  // A nested run may be in another arena than its flow graphs, so it takes the nodes in turn.
  void run_once(pool::access access, first_failure& failure) {
    const bool leads = access == pool::access::outermost;
    const std::uint32_t source =
        leads && !stages.empty() ? traced.id([this] { return describe(); }) : 0;
    const std::uint64_t number = runs++;
    for (std::size_t at = 0; at < stages.size(); ++at) {
      stage& each = stages[at];
      const detail::tracing::timed_stage timed(source, number * stages.size() + at);
      // A nested run is part of the node that it is in.
      const auto run_one = [this, &failure, leads, work = timed.work()](std::size_t index) {
        const tag own{work.source, work.step, static_cast<std::uint32_t>(index)};
        run_node(index, failure, leads ? own : tag(detail::tracing::current_tag));
      };
      if (each.nodes.size() == 1 || !leads) {
        for (const std::size_t index : each.nodes) run_one(index);
      } else if (each.mixed) {
        each.mixed->run(run_one, failure);
      } else {
        run_as_flow(each, failure, run_one);
      }
      if (!failure.has_happened()) timed.end(at, number);
    }
    if (failure.has_happened()) detail::tracing::mark_failure(source, failure, number);
    failure.rethrow();
  }

  std::uint64_t progress() const noexcept override {
    return scheduler->workers().beats() + device_nodes_done;
  }

  std::optional<stall> diagnose() const override {
    std::string names;
    for (std::size_t index = 0; index < graph.size(); ++index) {
      const auto& node = graph[index];
      if (!node.is_running) continue;
      names += (names.empty() ? "\"" : ", \"") + node.name + '"';
      if (!node.device.empty()) names += " on " + node.device;
    }
    if (names.empty()) names = "the condition of run_until";
    return stall{.message = "a superstep is waiting for " + names, .missing = {}};
  }

  std::shared_ptr<detail::scheduler> scheduler;
  detail::task_graph graph;
  std::vector<stage> stages;
  std::size_t planned_revision = 0;
  std::atomic<std::uint64_t> device_nodes_done = 0;  // side threads have no beats
  detail::tracing::source traced;
  alignas(line_pair) std::uint64_t runs = 0;  // apart from what the helpers read
};

namespace {

class running_mark {
 public:
  explicit running_mark(std::atomic<bool>& is_running) : is_running_(is_running) {
    if (is_running_.exchange(true)) {
      throw error("this superstep is running already, so a task cannot run it again");
    }
  }
  ~running_mark() { is_running_.store(false, std::memory_order_release); }  // pairs with exchange
  running_mark(const running_mark&) = delete;
  running_mark& operator=(const running_mark&) = delete;

 private:
  std::atomic<bool>& is_running_;
};

}  // namespace

superstep::superstep(runtime& rt)
    : state_(std::make_unique<state>(detail::runtime_access::scheduler_of(rt))) {}
superstep::superstep(superstep&&) noexcept = default;
superstep& superstep::operator=(superstep&&) noexcept = default;
superstep::~superstep() = default;

node superstep::add(std::string name, const char* kind, std::function<std::size_t()> extent,
                    chunking chunks, std::unique_ptr<detail::loop_body> body, std::string device) {
  auto& added = state_->graph.add_node();
  added.name = std::move(name);
  added.kind = kind;
  added.device = std::move(device);
  added.extent = std::move(extent);
  added.chunks = std::move(chunks);
  added.body = std::move(body);
  return {state_->graph, state_->graph.size() - 1};
}

void superstep::run(const std::stop_token& stop) {
  repeat([] { return true; }, 1, stop);
}

superstep::outcome superstep::repeat(function_ref<bool()> is_done, std::size_t max_steps,
                                     const std::stop_token& stop) {
  pool& workers = state_->scheduler->workers();
  first_failure failure;
  const auto cancel = [&] {
    failure.guard([] { throw cancelled("the superstep was cancelled"); });
  };
  const std::stop_callback on_stop(stop, cancel);
  const std::stop_callback on_scope_stop(stop_scope::token(), cancel);

  outcome result;
  const auto length = max_steps > 1 ? pool::length::long_lasting : pool::length::maybe_short;
  workers.call(length, [&](pool::access access) {
    const running_mark running(state_->graph.is_running());
    state_->plan_stages();
    std::optional<detail::watchdog::watch> watch;
    if (access == pool::access::outermost) watch.emplace(workers.dog(), *state_);
    while (result.steps < max_steps && !result.converged) {
      state_->run_once(access, failure);
      ++result.steps;
      result.converged = is_done();
    }
  });
  return result;
}

std::string superstep::dot() const { return state_->graph.dot(); }

void node::add_edge_from(const node& earlier) const {
  if (earlier.graph_ != graph_) {
    throw error("\"" + (*graph_)[index_].name + "\" cannot come after \"" +
                (*earlier.graph_)[earlier.index_].name + "\", which is in another superstep");
  }
  graph_->add_edge(earlier.index_, index_);
}

void node::refuse_early_read() const {
  throw error("\"" + (*graph_)[index_].name +
              "\" has no value until it has run; order its readers with `after`");
}

}  // namespace lockstep
