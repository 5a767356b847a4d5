#pragma once

namespace lockstep {
namespace detail {

struct sum_operation {
  template <class T>
  constexpr T operator()(const T& left, const T& right) const {
    return static_cast<T>(left + right);
  }
};

struct product_operation {
  template <class T>
  constexpr T operator()(const T& left, const T& right) const {
    return static_cast<T>(left * right);
  }
};

template <class T>
constexpr bool is_nan(const T& value) {
  if constexpr (requires { value != value; }) {
    return value != value;  // NOLINT(misc-redundant-expression)
  }
  return false;
}

struct min_operation {
  template <class T>
  constexpr T operator()(const T& left, const T& right) const {
    return right < left || is_nan(right) ? right : left;
  }
};

struct max_operation {
  template <class T>
  constexpr T operator()(const T& left, const T& right) const {
    return left < right || is_nan(right) ? right : left;
  }
};

}  // namespace detail

/// Operations for `reduce` and `all_reduce`. Any associative callable `T(T, T)` serves as well; it
/// need not be commutative. `min` and `max` give NaN if any value is NaN, whoever holds it.
inline constexpr detail::sum_operation sum;
inline constexpr detail::product_operation product;
inline constexpr detail::min_operation min;
inline constexpr detail::max_operation max;

}  // namespace lockstep
