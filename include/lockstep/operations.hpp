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

struct bit_and_operation {
  template <class T>
  constexpr T operator()(const T& left, const T& right) const {
    return static_cast<T>(left & right);
  }
};

struct bit_or_operation {
  template <class T>
  constexpr T operator()(const T& left, const T& right) const {
    return static_cast<T>(left | right);
  }
};

struct bit_xor_operation {
  template <class T>
  constexpr T operator()(const T& left, const T& right) const {
    return static_cast<T>(left ^ right);
  }
};

// These are not functions of two values.
struct mean_operation {};
struct exact_sum_operation {};
template <class Operation>
struct saturating_operation {};

}  // namespace detail

/// Operations for loops and collectives. Any associative callable `T(T, T)` serves as well; it need
/// not be commutative. `min` and `max` give NaN if any value is NaN, whoever holds it.
inline constexpr detail::sum_operation sum;
inline constexpr detail::product_operation product;
inline constexpr detail::min_operation min;
inline constexpr detail::max_operation max;
inline constexpr detail::bit_and_operation bit_and;
inline constexpr detail::bit_or_operation bit_or;
inline constexpr detail::bit_xor_operation bit_xor;

/// For collectives of floating-point and narrow types: the sum, divided by the number of ranks.
inline constexpr detail::mean_operation mean;

/// For collectives of `float` and `double`: the true sum, rounded once. It does not depend on which
/// rank holds which value. Loops and long arrays use an `exact_accumulator` instead.
inline constexpr detail::exact_sum_operation exact_sum;

/// For collectives of narrow types: a result that is too large becomes the largest finite value.
template <class Operation>
constexpr detail::saturating_operation<Operation> saturating(Operation /*built_in*/) noexcept {
  return {};
}

}  // namespace lockstep
