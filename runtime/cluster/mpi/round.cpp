#include "cluster/mpi/round.hpp"

#include <algorithm>
#include <utility>

#include "transport/transport.hpp"

namespace lockstep::detail::mpi {

round::round(stationery& paper, std::size_t place, std::size_t processes)
    : paper_(paper),
      place_(place),
      processes_(processes),
      entries_(2 * processes),
      relay_(place, processes) {}

void round::clear() noexcept {
  for (const arrival& each : arrivals_) entries_[index_of(each.from, each.is_to_all)] = 0;
  arrivals_.clear();
  to_some_.clear();
  to_all_ = {};
  due_ = 0;
  is_doubling_ = false;
}

std::byte* round::stage(std::size_t to, std::size_t bytes) {
  if (to == transport::everyone) return (to_all_ = paper_.blank(bytes)).body();
  to_some_.push_back({to, paper_.blank(bytes)});
  return to_some_.back().sent.body();
}

void round::expect(std::size_t from, bool is_to_all, std::size_t bytes, std::byte* into) {
  arrivals_.push_back({from, is_to_all, bytes, into});
  entries_[index_of(from, is_to_all)] = arrivals_.size();
  ++due_;
}

round::arrival* round::find(std::size_t from, bool is_to_all) noexcept {
  const std::size_t entry = entries_[index_of(from, is_to_all)];
  return entry == 0 ? nullptr : &arrivals_[entry - 1];
}

const std::byte* round::received(std::size_t from, bool is_to_all) const noexcept {
  return arrivals_[entries_[index_of(from, is_to_all)] - 1].data;
}

std::size_t round::bytes_sent() const noexcept {
  std::size_t bytes = to_all_.bytes * (processes_ - 1);
  for (const departure& each : to_some_) bytes += each.sent.bytes;
  return bytes;
}

route round::choose_route() const noexcept {
  std::size_t senders = to_all_.start ? 1 : 0;
  std::size_t bytes = to_all_.bytes;
  for (const arrival& each : arrivals_) {
    if (!each.is_to_all) continue;
    ++senders;
    bytes += each.bytes;
  }
  return route_for(processes_, senders, bytes);
}

// Among few, a barrier is a letter from each to each, and any letter will do.
void round::greet_the_rest() {
  for (std::size_t other = 0; other < processes_; ++other) {
    if (other == place_) continue;
    if (!to_all_.start && std::ranges::count(to_some_, other, &departure::to) == 0) stage(other, 0);
    if (!find(other, false) && !find(other, true)) expect(other, false, 0, nullptr);
  }
}

void round::start(const heading& stamp, bool is_barrier, sender send) {
  stamp_ = stamp;
  stamp_.origin = static_cast<std::uint32_t>(place_);
  route_ = choose_route();
  if (is_barrier && processes_ <= most_without_relays) {
    greet_the_rest();
  } else if (is_barrier || route_ == route::doubling) {
    start_doubling(send);
  }

  // Each begins with the next process, or all would write to the first at once.
  std::ranges::sort(to_some_, {}, [&](const departure& each) { return each.to - place_; });
  for (const departure& each : to_some_) {
    (each.sent.head() = stamp_).kind = purport::to_one;
    send(each.to, each.sent);
  }

  // Once sent, their memory is reused while it is still in the cache.
  to_some_.clear();
  const letter to_all = std::exchange(to_all_, {});
  if (!to_all.start || route_ == route::doubling) return;
  (to_all.head() = stamp_).kind = purport::to_all;
  if (route_ == route::tree) {
    return relay_tree{place_, processes_}.for_children_of(
        place_, [&](std::size_t child) { send(child, to_all); });
  }
  for (std::size_t gap = 1; gap < processes_; ++gap) send((place_ + gap) % processes_, to_all);
}

void round::start_doubling(sender send) {
  const bool is_laden = route_ == route::doubling;
  relay_.begin([&](std::size_t origin) -> std::size_t {
    if (!is_laden) return 0;
    if (origin == place_) return to_all_.bytes;
    const arrival* const expected = find(origin, true);
    return expected != nullptr ? expected->bytes : 0;
  });
  if (is_laden && to_all_.start) {
    std::copy_n(to_all_.body(), to_all_.bytes, relay_.block_of(place_));
  }
  is_doubling_ = true;
  advance_doubling(send);
}

void round::advance_doubling(sender send) {
  relay_.advance([&](const doubling::piece& next) {
    const letter sent = paper_.blank(next.bytes, stamp_);
    sent.head().kind = purport::doubling;
    sent.head().step = static_cast<std::uint8_t>(next.step);
    sent.head().piece = static_cast<std::uint16_t>(next.index);
    std::copy_n(next.data, next.bytes, sent.body());
    send(next.to, sent);
  });
  if (relay_.awaited()) return;
  is_doubling_ = false;
  if (route_ != route::doubling) return;
  for (arrival& each : arrivals_) {
    if (each.is_to_all) accept(each, relay_.block_of(each.from));
  }
}

void round::accept(arrival& expected, const std::byte* data) {
  if (expected.into != nullptr) std::copy_n(data, expected.bytes, expected.into);
  expected.data = data;
  expected.is_due = false;
  --due_;
}

bool round::take(letter arrived, sender send) {
  const heading& head = arrived.head();
  if (head.kind == purport::doubling) {
    if (!is_doubling_ || !relay_.take(arrived)) return false;
    advance_doubling(send);
    return true;
  }

  const bool is_to_all = head.kind == purport::to_all;
  arrival* const expected = find(head.origin, is_to_all);
  if (expected == nullptr || !expected->is_due || expected->bytes != arrived.bytes) return false;
  if (is_to_all && route_ == route::tree) {
    relay_tree{head.origin, processes_}.for_children_of(
        place_, [&](std::size_t child) { send(child, arrived); });
  }
  accept(*expected, arrived.body());
  if (expected->into == nullptr) expected->kept = std::move(arrived);
  return true;
}

std::vector<std::size_t> round::awaited() const {
  std::vector<std::size_t> senders;
  for (const arrival& each : arrivals_) {
    if (!each.is_due) continue;
    if (!each.is_to_all || route_ == route::direct) {
      senders.push_back(each.from);
    } else if (route_ == route::tree) {
      senders.push_back(relay_tree{each.from, processes_}.parent_of(place_));
    }
  }
  if (const auto behind = relay_.awaited(); is_doubling_ && behind) senders.push_back(*behind);
  return senders;
}

}  // namespace lockstep::detail::mpi
