#include "collective/reduction_tree.hpp"

#include <cstring>
#include <utility>

#include <lockstep/detail/chunk_plan.hpp>

#include "collective/fixed_order.hpp"

namespace lockstep::detail {

reduction_tree::reduction_tree(combining_tree shape, std::size_t ranks, crowding crowd,
                               const first_failure& failure)
    : shape_(std::move(shape)), crowd_(crowd), failure_(failure), cells_(ranks) {
  for (const auto& node : shape_.nodes()) {
    junctions_.push_back(std::make_unique<junction>(static_cast<std::uint32_t>(node.inputs())));
  }
}

std::size_t reduction_tree::first_rank(std::size_t worker) const noexcept {
  if (cells_.size() == shape_.members()) return worker;
  return even_part(cells_.size(), shape_.members(), worker).start();
}

void reduction_tree::join(const visit& mine, std::size_t left, std::size_t right) {
  const std::size_t bytes = mine.call.bytes;
  mine.call.join(mine.operation, cells_[left].value.at(bytes), cells_[right].value.at(bytes));
}

reduction_tree::outcome reduction_tree::meet(std::size_t worker, const visit& mine) {
  if (mine.call.bytes > 0) {
    fold_values({first_rank(worker), first_rank(worker + 1)}, cells_.size(),
                [&](std::size_t left, std::size_t right) { join(mine, left, right); });
  }
  return climb(shape_.entry(worker), mine);
}

reduction_tree::outcome reduction_tree::climb(std::size_t node, const visit& mine) {
  const collective_call& call = mine.call;
  junction& here = *junctions_[node];
  if (mine.signature != 0) here.signatures += mine.signature;
  const gate::arrival arrival = here.entry.arrive(here.steps, here.steps.arrivals(1));
  if (arrival.role == gate::role::waiter) return await(here, arrival.phase, mine);

  if (here.signatures != mine.signature * here.inputs) return outcome::mismatch;
  if (call.bytes > 0) {
    const range workers = shape_[node].members;
    fold_parts(
        {first_rank(workers.start()), first_rank(workers.stop())}, cells_.size(),
        shape_[node].seams, [this](std::size_t worker) { return first_rank(worker); },
        [&](std::size_t left, std::size_t right) { join(mine, left, right); });
  }
  if (node != combining_tree::root) {
    if (const outcome above = climb(shape_[node].parent, mine); above != outcome::met) return above;
  } else if (call.bytes > 0) {
    std::memcpy(mine.value, cells_[0].value.at(call.bytes), call.bytes);
  }

  // Relaxed: opening the gate publishes it, with the result.
  here.signatures.store(0, std::memory_order_relaxed);
  if (call.bytes > 0) std::memcpy(here.result.make_room(call.bytes), mine.value, call.bytes);
  here.entry.open(arrival, here.steps.start(here.inputs));
  here.asleep.wake_all();
  return outcome::met;
}

reduction_tree::outcome reduction_tree::await(junction& here, phase awaited, const visit& mine) {
  const auto is_open = [&] { return here.entry.read().phase() != awaited; };
  if (!glance(is_open, crowd_)) {
    wait_until([&] { return is_open() || failure_.has_happened(); }, crowd_, here.asleep, never);
    if (!is_open()) return outcome::abandoned;
  }
  const std::size_t bytes = mine.call.bytes;
  if (bytes > 0) std::memcpy(mine.value, here.result.at(bytes), bytes);
  return outcome::met;
}

void reduction_tree::wake_all() noexcept {
  for (const auto& each : junctions_) each->asleep.wake_all();
}

}  // namespace lockstep::detail
