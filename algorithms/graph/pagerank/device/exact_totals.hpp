#pragma once

#include <cstdint>

#include "../totals.hpp"

namespace lockstep::graph {

/// `totals` in integers, whose sum does not depend on how the terms were dealt to the devices.
struct exact_totals {
  /// A sum below 16 of up to 2^32 terms, each cut off at 2^-92. `low` never carries into `high`.
  struct fixed_point {
    std::uint64_t high = 0;
    std::uint64_t low = 0;

    double rounded() const {
      return static_cast<double>(high) * 0x1p-60 + static_cast<double>(low) * 0x1p-92;
    }
    friend fixed_point operator+(fixed_point a, fixed_point b) {
      return {a.high + b.high, a.low + b.low};
    }
  };

  fixed_point sink_rank;
  fixed_point change;
  std::uint64_t moving = 0;

  totals<double> rounded() const {
    return {sink_rank.rounded(), change.rounded(), static_cast<double>(moving)};
  }
  friend exact_totals operator+(const exact_totals& a, const exact_totals& b) {
    return {a.sink_rank + b.sink_rank, a.change + b.change, a.moving + b.moving};
  }
};

}  // namespace lockstep::graph
