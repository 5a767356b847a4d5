// Which way a round's barrier and its messages to everyone go. Every process works it out alike.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace lockstep::detail::mpi {

/// Up to so many processes, a letter to each costs less than relaying, whose steps follow each
/// other.
inline constexpr std::size_t most_without_relays = 8;

/// Copying or carrying so much costs about what one more letter does.
inline constexpr std::size_t bytes_worth_a_letter = 16384;

enum class route : std::uint8_t {
  direct,    ///< From each sender to each receiver.
  doubling,  ///< All together, in log2(n) steps. This is a barrier too.
  tree,      ///< Each down a binary tree of its own, so that no process sends it more than twice.
};

/// For a round in which `senders` processes send `bytes` to everyone, between them.
constexpr route route_for(std::size_t processes, std::size_t senders, std::size_t bytes) noexcept {
  if (processes <= most_without_relays || senders == 0) return route::direct;
  if (bytes <= senders * bytes_worth_a_letter) return route::doubling;
  return 2 * senders < processes - 1 ? route::tree : route::direct;
}

constexpr std::size_t doubling_steps(std::size_t processes) noexcept {
  return static_cast<std::size_t>(std::bit_width(processes - 1));
}

constexpr std::size_t follower_count(std::size_t processes) noexcept {
  return processes <= most_without_relays ? processes - 1 : doubling_steps(processes);
}

/// Those who hear from a process at a barrier. It hears from equally many.
inline std::vector<std::size_t> followers(std::size_t place, std::size_t processes) {
  std::vector<std::size_t> found;
  for (std::size_t gap = 1; gap < processes; gap += processes <= most_without_relays ? 1 : gap) {
    found.push_back((place + gap) % processes);
  }
  return found;
}

/// The processes in the order of a heap, from its root on.
struct relay_tree {
  std::size_t root;
  std::size_t processes;

  std::size_t parent_of(std::size_t place) const noexcept {
    return (root + (position_of(place) - 1) / 2) % processes;
  }

  template <class Visit>
  void for_children_of(std::size_t place, const Visit& visit) const {
    const std::size_t first = 2 * position_of(place) + 1;
    for (std::size_t child = first; child < first + 2 && child < processes; ++child) {
      visit((root + child) % processes);
    }
  }

  std::size_t position_of(std::size_t place) const noexcept {
    return (place + processes - root) % processes;
  }
};

}  // namespace lockstep::detail::mpi
