// Counts a large barrier's arrivals in a combining tree, so that only one reaches the gate.
//
// Each node counts the arrivals in its subtree. The one that fills it empties it again and carries
// the whole count to the parent. Nobody waits here.
//
// Anonymous arrivals have no node of their own. They come in by doors, one at each node that has
// members, among which the expected count is shared out. An arrival tries the door nearest to its
// CPU, and the next ones if that is full. A door stays full until the phase changes.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include <lockstep/barrier_options.hpp>
#include <lockstep/detail/gate.hpp>
#include <lockstep/detail/wait.hpp>

#include "topology/combining_tree.hpp"

namespace lockstep::detail {

class arrival_tree {
 public:
  /// Null if `shape` is a single node. `places` says which CPUs are near each door.
  static std::unique_ptr<arrival_tree> make(combining_tree shape, const layout* places = nullptr);

  arrival_tree(combining_tree shape, const layout* places);

  /// Counts a member in, and says whether it was the last of all.
  bool arrive(std::size_t member) noexcept;

  enum class outcome : std::uint8_t { more_to_come, last, surplus };

  /// Counts in `count` of the `expected` anonymous arrivals of a phase. `usual_door` is the
  /// caller's to keep between phases.
  outcome arrive_anywhere(phase now, std::uint32_t expected, std::uint32_t count,
                          std::atomic<std::uint32_t>& usual_door) noexcept;

  /// How many anonymous arrivals the phase has had.
  std::size_t admitted(phase now) const noexcept;

  const combining_tree& shape() const noexcept { return shape_; }

  /// How many anonymous arrivals have come in by one node's door.
  std::uint32_t admitted(std::size_t node, phase now) const noexcept;

 private:
  struct alignas(line_pair) counters {
    std::atomic<std::uint32_t> arrived = 0;
    std::atomic<std::uint64_t> door = 0;  // the phase, above the count let in during it
  };

  // Members counted over the nodes in their order, in which every subtree is one run.
  struct portion {
    std::size_t before;
    std::size_t own;
  };

  std::uint32_t share(std::size_t start, std::size_t members,
                      std::uint32_t expected) const noexcept;
  bool climb(std::size_t node, std::uint32_t count, std::uint32_t expected) noexcept;
  bool admit(std::size_t node, phase now, std::uint32_t expected, std::uint32_t& count) noexcept;

  combining_tree shape_;
  std::vector<portion> portions_;
  std::vector<counters> counters_;
  std::vector<std::optional<std::uint32_t>> door_of_cpu_;
};

/// The layout that shapes a barrier of so many participants: the user's, or this machine's.
layout barrier_layout(std::size_t participants, const barrier_options& options);

}  // namespace lockstep::detail
