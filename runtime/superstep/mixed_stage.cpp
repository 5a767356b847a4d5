#include "superstep/mixed_stage.hpp"

#include <algorithm>
#include <unordered_map>

namespace lockstep::detail {
namespace {

void wake_servers(pool& workers, std::size_t servers) noexcept {
  for (std::size_t worker = 0; worker < servers; ++worker) workers.wake(worker);
}

}  // namespace

mixed_stage::mixed_stage(const task_graph& graph, const task_graph::stage& nodes, pool& workers,
                         side_threads& sides)
    : workers_(workers), sides_(sides) {
  std::unordered_map<std::size_t, entry*> entry_of;
  std::size_t for_workers = 0;
  for (const std::size_t index : nodes) {
    entry& added = entries_.emplace_back();
    added.node = index;
    added.device = graph[index].device.empty() ? nullptr : &graph[index].device;
    if (added.device == nullptr) ++for_workers;
    for (const std::size_t earlier : graph[index].predecessors) {
      if (const auto found = entry_of.find(earlier); found != entry_of.end()) {
        found->second->successors.push_back(&added);
        ++added.predecessors;
      }
    }
    entry_of.emplace(index, &added);
  }
  has_worker_nodes_ = for_workers > 0;
  servers_ = std::clamp<std::size_t>(for_workers, 1, workers.size());
  listed_.reserve(entries_.size());
}

void mixed_stage::run(function_ref<void(std::size_t)> run_node, first_failure& failure) {
  run_node_ = run_node;
  failure_ = &failure;
  listed_.clear();
  taken_ = 0;
  unfinished_ = entries_.size();
  for (entry& each : entries_) each.waiting_for = each.predecessors;

  // A leader that has nothing else to do saves one device the wake-up of a thread.
  entry* const own = has_worker_nodes_ ? nullptr : &entries_.front();
  for (entry& each : entries_) {
    if (each.predecessors == 0 && &each != own) dispatch(each);
  }
  if (own != nullptr) follow(*own);

  if (servers_ == 1) return serve(0);  // which leaves the helpers free for its loops
  workers_.on_every_worker([this](std::size_t worker) {
    if (worker < servers_) serve(worker);
  });
}

// A node that gets no thread fails the run, and is then listed to be skipped.
void mixed_stage::dispatch(entry& ready) noexcept {
  bool is_posted = false;
  if (ready.device != nullptr && !failure_->has_happened()) {
    failure_->guard([&] {
      sides_.post(*ready.device, [this, &ready] { follow(ready); });
      is_posted = true;
    });
  }
  if (is_posted) return;
  {
    const std::lock_guard lock(mutex_);
    listed_.push_back(&ready);
    has_listed_ = true;
  }
  wake_servers(workers_, servers_);
}

// Runs a node, and then each time one successor that belongs on the same kind of thread.
void mixed_stage::follow(entry& first) noexcept {
  pool& workers = workers_;
  const std::size_t servers = servers_;
  const auto is_alike = [&first](const entry& other) {
    if (first.device == nullptr || other.device == nullptr) return first.device == other.device;
    return *first.device == *other.device;
  };
  for (entry* current = &first; current != nullptr;) {
    run_node_(current->node);
    entry* next = nullptr;
    for (entry* successor : current->successors) {
      if (--successor->waiting_for != 0) continue;
      if (next == nullptr && is_alike(*successor)) {
        next = successor;
      } else {
        dispatch(*successor);
      }
    }
    current = next;
    // Once its last node is counted, a side thread must not touch the stage.
    if (--unfinished_ == 0) wake_servers(workers, servers);
  }
}

mixed_stage::entry* mixed_stage::take() noexcept {
  const std::lock_guard lock(mutex_);
  if (taken_ == listed_.size()) return nullptr;
  has_listed_ = taken_ + 1 < listed_.size();
  return listed_[taken_++];
}

void mixed_stage::serve(std::size_t worker) noexcept {
  while (unfinished_ != 0) {
    workers_.await(worker, [this] { return has_listed_ || unfinished_ == 0; });
    if (entry* const ready = take()) follow(*ready);
  }
}

}  // namespace lockstep::detail
