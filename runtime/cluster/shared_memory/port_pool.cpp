#include "cluster/shared_memory/port_pool.hpp"

#include <algorithm>
#include <bit>
#include <new>
#include <string>
#include <utility>

#include <lockstep/error.hpp>

namespace lockstep::detail::shm {

own_port::own_port(const tenant& owner, std::size_t index)
    : owner_(owner), index_(index), bytes_(owner.part(storey_of(index), owner.id())) {
  room_at(0, sizeof(port));
}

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

own_port& port_pool::take() {
  const std::lock_guard guard(mutex_);
  // The first port is the group's own, which the others read without looking it up.
  const auto free = std::ranges::find_if(
      closed_, [&](auto& old) { return old.which->index() != 0 && !is_still_read(old); });
  if (free != closed_.end()) {
    own_port& found = *free->which;
    closed_.erase(free);
    new (&found.head()) port;  // which zeroes its atomics
    return found;
  }
  if (ports_.size() == most_ports) {
    throw error(
        "a process can be in at most " + std::to_string(most_ports) +
        " groups and runs of one process group at a time; destroy those that are done with");
  }
  closed_.reserve(std::bit_ceil(ports_.size() + 1));
  own_port& added = ports_.emplace_back(owner_, ports_.size());
  directory_of(owner_.id()).used = ports_.size();
  return added;
}

own_port& port_pool::open(std::uint64_t identity) {
  own_port& taken = take();
  directory_of(owner_.id()).identities[taken.index()] = identity;
  return taken;
}

port* port_pool::find(std::size_t process, std::uint64_t identity) const {
  const auto entries = entries_of(process);
  for (std::size_t index = 0; index < entries.size(); ++index) {
    if ((entries[index] & ~directory::released) == identity) return port_at(process, index);
  }
  return nullptr;
}

void port_pool::close(own_port& used, std::vector<std::size_t> members,
                      bool had_found_all) noexcept {
  std::atomic<std::uint64_t>& entry = directory_of(owner_.id()).identities[used.index()];
  const std::uint64_t identity = entry;
  entry = had_found_all ? identity | directory::released : 0;
  const std::lock_guard guard(mutex_);
  closed_.push_back({&used, identity, std::move(members)});
}

}  // namespace lockstep::detail::shm
