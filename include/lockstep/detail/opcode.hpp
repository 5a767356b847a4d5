#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include <lockstep/operations.hpp>

namespace lockstep::detail {

/// Which built-in operation a type stands for, or `own` for the user's.
enum class opcode : std::uint8_t {
  own,
  sum,
  product,
  min,
  max,
  mean,
  exact_sum,
  bit_and,
  bit_or,
  bit_xor,
};

constexpr bool is_bitwise(opcode code) noexcept { return code >= opcode::bit_and; }

constexpr std::string_view name_of(opcode code) noexcept {
  constexpr std::array<std::string_view, 10> names = {
      "", "sum", "product", "min", "max", "mean", "exact_sum", "bit_and", "bit_or", "bit_xor"};
  return names[static_cast<std::size_t>(code)];
}

template <class Operation>
inline constexpr opcode opcode_of = opcode::own;
template <>
inline constexpr opcode opcode_of<sum_operation> = opcode::sum;
template <>
inline constexpr opcode opcode_of<product_operation> = opcode::product;
template <>
inline constexpr opcode opcode_of<min_operation> = opcode::min;
template <>
inline constexpr opcode opcode_of<max_operation> = opcode::max;
template <>
inline constexpr opcode opcode_of<mean_operation> = opcode::mean;
template <>
inline constexpr opcode opcode_of<exact_sum_operation> = opcode::exact_sum;
template <>
inline constexpr opcode opcode_of<bit_and_operation> = opcode::bit_and;
template <>
inline constexpr opcode opcode_of<bit_or_operation> = opcode::bit_or;
template <>
inline constexpr opcode opcode_of<bit_xor_operation> = opcode::bit_xor;
template <class Operation>
inline constexpr opcode opcode_of<saturating_operation<Operation>> = opcode_of<Operation>;

template <class Operation>
inline constexpr bool saturates = false;
template <class Operation>
inline constexpr bool saturates<saturating_operation<Operation>> = true;

}  // namespace lockstep::detail
