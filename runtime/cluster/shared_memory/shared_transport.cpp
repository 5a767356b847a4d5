#include "cluster/shared_memory/shared_transport.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <numeric>
#include <utility>

#include "collective/kernels.hpp"
#include "collective/terms.hpp"
#include "topology/prefetch.hpp"

namespace lockstep::detail::shm {
namespace {

constexpr std::uint64_t identity_from(std::uint64_t hash) {
  return (hash | std::uint64_t{1} << 63) & ~directory::released;
}

// A pair trades its lanes for messages to everyone as well, which makes those cheaper.
constexpr std::size_t bytes_worth_a_round = 4 << 10;
constexpr std::size_t pair_bytes_worth_a_round = 32 << 10;

transport::traits traits_of(std::size_t id, std::size_t size) {
  const std::size_t lane = std::bit_floor(lanes_bytes / std::max<std::size_t>(size - 1, 1));
  return {.id = id,
          .size = size,
          .most_to_one = std::min(lane, longest_message),
          .most_to_all = longest_message,
          .bytes_worth_a_round = size == 2 ? pair_bytes_worth_a_round : bytes_worth_a_round,
          .shares_memory = true,
          .overlaps = false};
}

// The kernels prefetch this far ahead, so they leave out as much at the start.
void prefetch_start(const std::byte* message, std::size_t bytes) noexcept {
  constexpr std::size_t lead = 1024;
  constexpr std::size_t line = 64;
  for (std::size_t at = 0; at < std::min(bytes, lead); at += line) prefetch_to_read(message + at);
}

}  // namespace

shared_transport::shared_transport(const std::shared_ptr<home>& base,
                                   const std::vector<std::size_t>& processes, std::size_t id,
                                   std::uint64_t identity, std::shared_ptr<circle> family)
    : transport(traits_of(id, processes.size())),
      base_(*base),
      circle_(std::make_shared<circle>(base, processes, id, identity)),
      family_(family ? std::move(family) : circle_),
      lanes_(*circle_, about()),
      inbox_(4 * processes.size()) {
  deliveries_.reserve(2 * processes.size());
}

shared_transport::~shared_transport() {
  if (base_.self.is_in_child()) return;
  circle_->own().has_left = true;
  if (circle_->is_whole()) circle_->bell().ring();
}

std::unique_ptr<transport> shared_transport::join(std::string_view name, std::size_t id,
                                                  std::size_t size,
                                                  std::chrono::duration<double> timeout,
                                                  lookout& watch) {
  const auto base = std::make_shared<home>(name, id, size, timeout);
  std::vector<std::size_t> all(size);
  std::iota(all.begin(), all.end(), 0);
  auto root = std::make_unique<shared_transport>(base, all, id, identity_from(0), nullptr);
  base->self.await_others(
      [&](std::chrono::nanoseconds waited) { return watch.look(*root, waited); });
  root->circle_->gather_first_ports();
  return root;
}

std::unique_ptr<transport> shared_transport::branch(std::span<const std::size_t> members,
                                                    std::uint64_t key, fate kind, lookout& watch) {
  throw_if_unusable();
  std::uint64_t hash = mix(circle_->identity(), key);
  std::vector<std::size_t> processes;
  processes.reserve(members.size());
  for (const std::size_t member : members) {
    processes.push_back(circle_->process_of(member));
    hash = mix(hash, member);
  }
  const auto index_of = [&](std::size_t member) {
    return static_cast<std::size_t>(std::ranges::lower_bound(members, member) - members.begin());
  };
  auto made = std::make_unique<shared_transport>(circle_->base(), processes, index_of(about().id),
                                                 identity_from(hash),
                                                 kind == fate::shared ? family_ : nullptr);
  circle_->bell().ring();

  circle& theirs = *made->circle_;
  const auto is_awaited = [&](std::size_t member) {
    return std::ranges::binary_search(members, member) && !theirs.gather() &&
           theirs.port_of(index_of(member)) == nullptr;
  };
  await([&] { return theirs.gather(); }, is_awaited, *made, watch);
  return made;
}

void shared_transport::begin(std::uint64_t signature, lookout& watch) {
  throw_if_unusable();
  // Some of a group's processes may go on for long without waiting for one that has died.
  constexpr std::uint32_t calls_per_roll_call = 64;
  if (++calls_ % calls_per_roll_call == 0) base_.self.call_roll();
  signature_ = signature;
  watch_ = &watch;
}

std::byte* shared_transport::stage(std::size_t to, std::size_t bytes) {
  staged_bytes_ += to == everyone ? bytes * (about().size - 1) : bytes;
  return lanes_.outgoing(round_ + 1, to, bytes);
}

void shared_transport::send(std::size_t to, const std::byte* data, std::size_t bytes) {
  copy_bytes(stage(to, bytes), data, bytes, /*streaming=*/false);
}

void shared_transport::expect(std::size_t from, std::size_t to, std::size_t bytes,
                              std::byte* into) {
  const std::byte* const message = lanes_.incoming(round_ + 1, from, to, bytes);
  inbox_[inbox_index(round_ + 1, from, to)] = message;
  deliveries_.push_back({message, bytes, into});
}

void shared_transport::start() {
  flag& own = lanes_.flag_of(++round_, about().id);
  own.signature = ++signature_;
  own.round = round_;
  circle_->bell().ring();
  if (staged_bytes_ != 0) base_.bytes_sent += std::exchange(staged_bytes_, 0);
}

void shared_transport::finish() {
  // Each flag is read once, and this process's own not at all: a reader may have taken its line.
  std::size_t next = 0;
  bool all_agree = true;
  const auto have_all_arrived = [&] {
    for (; next < about().size; ++next) {
      if (next == about().id) continue;
      if (!has_arrived(next)) return false;
      all_agree = all_agree && flag_of(next).signature == signature_;
    }
    return true;
  };
  if (!glance(have_all_arrived, base_.self.crowd())) {
    await(
        have_all_arrived, [&](std::size_t member) { return !has_arrived(member); }, *this, *watch_);
  }
  if (!all_agree) throw_mismatch();
  for (const delivery& each : deliveries_) {
    if (each.into != nullptr) {
      copy_bytes(each.into, each.message, each.bytes, /*streaming=*/false);
    } else {
      prefetch_start(each.message, each.bytes);
    }
  }
  deliveries_.clear();
}

const std::byte* shared_transport::received(std::size_t from, std::size_t to) const noexcept {
  return inbox_[inbox_index(round_, from, to)];
}

}  // namespace lockstep::detail::shm
