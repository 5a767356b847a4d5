#pragma once

#include <cmath>
#include <cstddef>

#include <lockstep/range.hpp>

namespace lockstep::graph {

/// The sum of some finite weights that are not negative, even if it is too large for a double.
class weight_total {
 public:
  template <class Weight>
  static weight_total of(range indexes, Weight weight) {
    double total = 0;
    for (const std::size_t i : indexes) total += weight(i);
    if (std::isinf(total)) {
      total = 0;
      for (const std::size_t i : indexes) total -= weight(i) * shrink;
    }
    weight_total made;
    made.total_ = total;
    return made;
  }

  bool is_zero() const { return total_ == 0; }

  /// The part of the total that one of its weights makes up. It divides, because the reciprocal of
  /// a tiny total would overflow.
  double fraction(double weight) const {
    if (total_ > 0) return weight / total_;
    return total_ < 0 ? weight * shrink / -total_ : 0;
  }

 private:
  static constexpr double shrink = 0x1p-64;

  double total_ = 0;  // if negative, of the weights times `shrink`
};

}  // namespace lockstep::graph
