#include "cluster/shared_memory/port_pool.hpp"

#include <algorithm>
#include <bit>
#include <string>
#include <utility>

#include <lockstep/error.hpp>

namespace lockstep::detail::shm {

namespace {

void clear(port& used) {
  for (flag& each : used.flags) each.round = 0;
  used.first_to_fail = 0;
  used.has_left = false;
  used.has_described_call = false;
}

}  // namespace

std::span<const std::atomic<std::uint64_t>> port_pool::entries_of(
    std::size_t process) const noexcept {
  const directory& theirs = directory_of(process);
  return {theirs.identities.data(), theirs.used.load()};
}

bool port_pool::is_still_read(const closed_port& old) const noexcept {
  return std::ranges::any_of(old.members, [&](std::size_t process) {
    return std::ranges::any_of(entries_of(process),
                               [&](auto& each) { return each == old.identity; });
  });
}

port& port_pool::take() {
  const std::lock_guard guard(mutex_);
  // The first port is the group's own, which the others read without looking it up.
  const auto free = std::ranges::find_if(
      closed_, [&](auto& old) { return old.which->index != 0 && !is_still_read(old); });
  if (free != closed_.end()) {
    port& found = *free->which;
    closed_.erase(free);
    clear(found);
    return found;
  }
  const std::size_t index = directory_of(owner_.id()).used;
  if (index == most_ports) {
    throw error(
        "a process can be in at most " + std::to_string(most_ports) +
        " groups and runs of one process group at a time; destroy those that are done with");
  }
  closed_.reserve(std::bit_ceil(index + 1));
  owner_.reserve(storey_of_port(index), owner_.id(), 0, sizeof(port));
  port& added = *port_at(owner_.id(), index);
  added.index = index;
  directory_of(owner_.id()).used = index + 1;
  return added;
}

port& port_pool::open(std::uint64_t identity) {
  port& taken = take();
  directory_of(owner_.id()).identities[taken.index] = identity;
  return taken;
}

port* port_pool::find(std::size_t process, std::uint64_t identity) const {
  const auto entries = entries_of(process);
  for (std::size_t index = entries.size(); index-- > 0;) {  // the newest is the likeliest
    if ((entries[index] & ~directory::released) == identity) return port_at(process, index);
  }
  return nullptr;
}

void port_pool::reserve(std::size_t process, port& theirs, std::uint64_t chunks) const {
  const auto first = static_cast<std::size_t>(std::countr_zero(chunks));
  const auto count = static_cast<std::size_t>(std::popcount(chunks));
  owner_.reserve(storey_of_port(theirs.index), process, first * chunk_bytes, count * chunk_bytes);
  theirs.reserved |= chunks;
}

void port_pool::close(port& used, std::vector<std::size_t> members, bool had_found_all) noexcept {
  std::atomic<std::uint64_t>& entry = directory_of(owner_.id()).identities[used.index];
  const std::uint64_t identity = entry;
  entry = had_found_all ? identity | directory::released : 0;
  const std::lock_guard guard(mutex_);
  closed_.push_back({&used, identity, std::move(members)});
}

}  // namespace lockstep::detail::shm
