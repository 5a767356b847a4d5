#pragma once

#include <span>
#include <type_traits>

#include <lockstep/detail/fixed_point.hpp>

namespace lockstep {

/// A sum of up to 2^64 floats or doubles that is never rounded until it is read. So the result is
/// the same in any order, and however the terms are shared among chunks or ranks.
///
/// It is plain data, and starts at zero. Reduce accumulators with `lockstep::sum`.
template <class T>
class exact_accumulator {
  static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>,
                "an exact_accumulator sums float or double");

 public:
  void add(T value) noexcept { total_.add(value); }

  /// Several times faster than adding the values one by one. It needs the default floating-point
  /// mode: rounding to nearest, and subnormals not flushed to zero.
  void add(std::span<const T> values) noexcept { detail::add_all(total_, values); }

  exact_accumulator& operator+=(const exact_accumulator& other) noexcept {
    total_.add(other.total_);
    return *this;
  }
  friend exact_accumulator operator+(exact_accumulator left,
                                     const exact_accumulator& right) noexcept {
    return left += right;
  }

  /// The true sum, rounded to nearest with ties to even. Zero is +0. It is NaN if a term was NaN or
  /// both infinities were added, and infinite only if a term was or the true sum is out of range.
  T value() const noexcept { return total_.rounded(); }

 private:
  detail::fixed_point<T> total_;
};

}  // namespace lockstep
