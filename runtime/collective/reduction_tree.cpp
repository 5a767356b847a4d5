#include "collective/reduction_tree.hpp"

#include <cstring>
#include <utility>

#include "collective/fixed_order.hpp"

namespace lockstep::detail {

reduction_tree::reduction_tree(combining_tree shape, const seating& seats, crowding crowd,
                               const first_failure& failure)
    : shape_(std::move(shape)),
      seats_(seats),
      crowd_(crowd),
      failure_(failure),
      cells_(seats.ranks()) {
  for (const auto& node : shape_.nodes()) {
    junctions_.push_back(std::make_unique<junction>(static_cast<std::uint32_t>(node.inputs())));
  }
}

void reduction_tree::join(const cargo& load, std::size_t left, std::size_t right) {
  load.join(cells_[left].value.at(load.bytes), cells_[right].value.at(load.bytes));
}

void reduction_tree::fold_crew(std::size_t crew, const cargo& load) {
  fold_values(seats_.ranks_of(crew), cells_.size(),
              [&](std::size_t left, std::size_t right) { join(load, left, right); });
}

reduction_tree::outcome reduction_tree::climb(std::size_t node, std::uint64_t signature,
                                              const cargo& load) {
  junction& here = *junctions_[node];
  if (signature != 0) here.signatures += signature;
  const gate::arrival arrival = here.entry.arrive(here.steps, here.steps.arrivals(1));
  if (arrival.role == gate::role::waiter) return await(here, arrival.phase, load);

  if (here.signatures != signature * here.inputs) return outcome::mismatch;
  if (load.bytes > 0) {
    fold_parts(
        seats_.ranks_of(shape_[node].members), cells_.size(), shape_[node].seams,
        [this](std::size_t crew) { return seats_.first_rank(crew); },
        [&](std::size_t left, std::size_t right) { join(load, left, right); });
  }
  if (node != combining_tree::root) {
    const outcome above = climb(shape_[node].parent, signature, load);
    if (above != outcome::met) return above;
  } else if (load.at_root) {
    if (!load.at_root()) return outcome::abandoned;
  } else if (load.bytes > 0) {
    std::memcpy(load.result, cells_[0].value.at(load.bytes), load.bytes);
  }

  // Relaxed: opening the gate publishes it, with the result.
  here.signatures.store(0, std::memory_order_relaxed);
  if (load.bytes > 0) std::memcpy(here.result.make_room(load.bytes), load.result, load.bytes);
  here.entry.open(arrival, here.steps.start(here.inputs));
  here.asleep.wake_all();
  return outcome::met;
}

reduction_tree::outcome reduction_tree::await(junction& here, phase awaited, const cargo& load) {
  const auto is_open = [&] { return here.entry.read().phase() != awaited; };
  if (!glance(is_open, crowd_)) {
    wait_until([&] { return is_open() || failure_.has_happened(); }, crowd_, here.asleep, never);
    if (!is_open()) return outcome::abandoned;
  }
  if (load.bytes > 0) std::memcpy(load.result, here.result.at(load.bytes), load.bytes);
  return outcome::met;
}

void reduction_tree::wake_all() noexcept {
  for (const auto& each : junctions_) each->asleep.wake_all();
}

}  // namespace lockstep::detail
