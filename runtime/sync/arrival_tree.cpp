#include "sync/arrival_tree.hpp"

#include <algorithm>
#include <utility>

#include <sched.h>

namespace lockstep::detail {
namespace {

std::uint64_t door_word(phase now, std::uint32_t admitted) {
  return std::uint64_t{static_cast<std::uint32_t>(now)} << 32 | admitted;
}

std::uint32_t admitted_in(std::uint64_t word, phase now) {
  return static_cast<phase>(word >> 32) == now ? static_cast<std::uint32_t>(word) : 0;
}

}  // namespace

std::unique_ptr<arrival_tree> arrival_tree::make(combining_tree shape, const layout* places) {
  if (shape.nodes().size() == 1) return nullptr;
  return std::make_unique<arrival_tree>(std::move(shape), places);
}

arrival_tree::arrival_tree(combining_tree shape, const layout* places)
    : shape_(std::move(shape)), portions_(shape_.nodes().size()), counters_(shape_.nodes().size()) {
  for (std::size_t member = 0; member < shape_.members(); ++member) {
    ++portions_[shape_.entry(member)].own;
    if (places != nullptr && places->machine().is_this_machine()) {
      const std::size_t id = places->cpus()[member].id;
      door_of_cpu_.resize(std::max(door_of_cpu_.size(), id + 1));
      door_of_cpu_[id] = static_cast<std::uint32_t>(shape_.entry(member));
    }
  }
  for (std::size_t node = 1; node < portions_.size(); ++node) {
    portions_[node].before = portions_[node - 1].before + portions_[node - 1].own;
  }
}

std::uint32_t arrival_tree::share(std::size_t start, std::size_t members,
                                  std::uint32_t expected) const noexcept {
  const std::size_t all = shape_.members();
  if (expected == all) return static_cast<std::uint32_t>(members);
  return static_cast<std::uint32_t>(expected * (start + members) / all - expected * start / all);
}

bool arrival_tree::climb(std::size_t node, std::uint32_t count, std::uint32_t expected) noexcept {
  for (; node != combining_tree::no_parent; node = shape_[node].parent) {
    const std::uint32_t full = share(portions_[node].before, shape_[node].members.size(), expected);
    if (count == full) continue;  // nobody else comes here
    std::atomic<std::uint32_t>& arrived = counters_[node].arrived;
    if (arrived.fetch_add(count) + count != full) return false;
    // Relaxed: the next arrival here comes after the gate opens, which this thread leads up to.
    arrived.store(0, std::memory_order_relaxed);
    count = full;
  }
  return true;
}

bool arrival_tree::arrive(std::size_t member) noexcept {
  return climb(shape_.entry(member), 1, static_cast<std::uint32_t>(shape_.members()));
}

// Lets in as much of `count` as the door has room for, and says whether that ended the phase.
bool arrival_tree::admit(std::size_t node, phase now, std::uint32_t expected,
                         std::uint32_t& count) noexcept {
  const std::uint32_t room = share(portions_[node].before, portions_[node].own, expected);
  std::atomic<std::uint64_t>& door = counters_[node].door;
  std::uint64_t seen = door.load();
  while (admitted_in(seen, now) < room) {
    const std::uint32_t entering = std::min(count, room - admitted_in(seen, now));
    const std::uint32_t inside = admitted_in(seen, now) + entering;
    if (door.compare_exchange_weak(seen, door_word(now, inside))) {
      count -= entering;
      return inside == room && climb(node, room, expected);
    }
  }
  return false;
}

arrival_tree::outcome arrival_tree::arrive_anywhere(
    phase now, std::uint32_t expected, std::uint32_t count,
    std::atomic<std::uint32_t>& usual_door) noexcept {
  bool is_last = false;
  const auto cpu = static_cast<std::size_t>(sched_getcpu());
  if (const auto nearest = cpu < door_of_cpu_.size() ? door_of_cpu_[cpu] : std::nullopt) {
    is_last = admit(*nearest, now, expected, count);
  }
  // Relaxed: the usual door is only a hint.
  std::size_t node = usual_door.load(std::memory_order_relaxed);
  for (std::size_t tried = 0; count > 0 && !is_last && tried < counters_.size(); ++tried) {
    is_last = admit(node, now, expected, count);
    usual_door.store(static_cast<std::uint32_t>(node), std::memory_order_relaxed);
    node = node + 1 == counters_.size() ? 0 : node + 1;
  }
  if (count > 0) return outcome::surplus;
  return is_last ? outcome::last : outcome::more_to_come;
}

std::uint32_t arrival_tree::admitted(std::size_t node, phase now) const noexcept {
  return admitted_in(counters_[node].door.load(), now);
}

std::size_t arrival_tree::admitted(phase now) const noexcept {
  std::size_t total = 0;
  for (std::size_t node = 0; node < counters_.size(); ++node) total += admitted(node, now);
  return total;
}

layout barrier_layout(std::size_t participants, const barrier_options& options) {
  if (options.layout && options.layout->workers() >= participants) return *options.layout;
  if (options.layout) return layout(options.layout->machine(), participants);
  static const topology this_machine = topology::this_machine();
  return layout(this_machine, participants);
}

}  // namespace lockstep::detail
