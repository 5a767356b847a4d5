#pragma once

#include <concepts>
#include <cstddef>

#include <lockstep/detail/format.hpp>
#include <lockstep/detail/opcode.hpp>
#include <lockstep/narrow.hpp>

namespace lockstep::detail {

template <class T>
concept device_number =
    std::same_as<T, float> || std::same_as<T, float16> || std::same_as<T, bfloat16>;

template <class Operation>
concept device_operation = opcode_of<Operation> >= opcode::sum &&
                           opcode_of<Operation> <= opcode::mean && !saturates<Operation>;

/// What a reduction on a device computes.
struct arithmetic {
  format numbers = format::float32;
  opcode code = opcode::own;

  std::size_t item_bytes() const noexcept { return numbers == format::float32 ? 4 : 2; }
};

template <device_number T, device_operation Operation>
inline constexpr arithmetic arithmetic_of{std::same_as<T, float>     ? format::float32
                                          : std::same_as<T, float16> ? format::float16
                                                                     : format::bfloat16,
                                          opcode_of<Operation>};

}  // namespace lockstep::detail
