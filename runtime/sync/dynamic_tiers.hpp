// Counts a large dynamic barrier's arrivals by topology, so that only a few reach the gate.
//
// Each worker of a layout is a place, with a counter for the members that run there. Above those
// are the nodes of the combining tree, whose root is the gate. The arrival that empties a counter
// fills it again for the next phase, and goes on to its parent.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <lockstep/detail/wait.hpp>
#include <lockstep/layout.hpp>

namespace lockstep::detail {

class dynamic_tiers {
 public:
  explicit dynamic_tiers(const layout& workers);

  std::size_t places() const noexcept { return counters_.size() - first_place_; }

  /// Where the caller is running, if that is one of the places.
  std::optional<std::uint32_t> place_here() const noexcept;

  /// Between phases: forgets every member.
  void clear() noexcept;

  /// Between phases: expects a member at `place`, and says whether the gate has a new input.
  bool expect(std::uint32_t place) noexcept;

  /// Counts a member in, and says whether the arrival goes on to the gate.
  bool arrive(std::uint32_t place) noexcept;

 private:
  struct alignas(line_pair) counter {
    std::atomic<std::uint32_t> awaited = 0;
    std::uint32_t inputs = 0;
    std::size_t parent = 0;
  };

  std::size_t first_place_ = 0;
  std::vector<counter> counters_;
  std::vector<std::optional<std::uint32_t>> place_of_cpu_;
};

}  // namespace lockstep::detail
