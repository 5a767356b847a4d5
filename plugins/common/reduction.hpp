// The host's side of reduction.cl. The target needs lockstep_embed(TARGET .../reduction.cl).
#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include <lockstep/plugin.h>

#include "common/errors.hpp"

namespace lockstep::plugin {

inline constexpr const char* reduction_source =
#include "reduction.cl.inc"
    ;

constexpr std::uint64_t item_bytes(std::uint32_t format) {
  return format == LOCKSTEP_FLOAT32 ? 4 : 2;
}

/// Throws for a reduction that the kernel does not cover.
inline void validate(const lockstep_reduction& call) {
  if (call.input_count < 1 || call.input_count > LOCKSTEP_MOST_INPUTS) {
    throw failure(LOCKSTEP_INVALID,
                  "a reduction takes from 1 to 8 inputs, not " + std::to_string(call.input_count));
  }
  if (call.divisor == 0) throw failure(LOCKSTEP_INVALID, "a reduction's divisor is zero");
  if (std::max(call.input_format, call.output_format) > LOCKSTEP_BFLOAT16 ||
      call.operation > LOCKSTEP_MAX) {
    throw failure(LOCKSTEP_UNSUPPORTED, "a reduction's format or operation is unknown");
  }
  const bool inputs_are_aligned = std::all_of(
      call.inputs, call.inputs + call.input_count,
      [&](const auto* input) { return input->offset % item_bytes(call.input_format) == 0; });
  if (!inputs_are_aligned || call.output->offset % item_bytes(call.output_format) != 0) {
    throw failure(LOCKSTEP_INVALID, "a reduction's offset is not a multiple of an item's size");
  }
}

/// What one compilation of the kernel has as constants.
struct reduction_variant {
  static constexpr std::uint32_t any = ~0U;

  std::uint32_t input_format = LOCKSTEP_FLOAT32;
  std::uint32_t output_format = any;
  std::uint32_t input_count = any;
  std::uint32_t operation = any;
  std::uint32_t divides = any;

  static reduction_variant exactly(const lockstep_reduction& call) {
    return {call.input_format, call.output_format, call.input_count, call.operation,
            call.divisor != 1};
  }

  std::vector<std::string> compiler_options() const {
    std::vector<std::string> options;
    const auto define = [&](const std::string& name, std::uint32_t value) {
      if (value != any) options.push_back("-D" + name + "=" + std::to_string(value));
    };
    define("INPUT_FORMAT", input_format);
    define("OUTPUT_FORMAT", output_format);
    define("INPUT_COUNT", input_count);
    define("OPERATION", operation);
    define("DIVIDES", divides);
    return options;
  }

  auto operator<=>(const reduction_variant&) const = default;
};

/// The kernel's arguments of the same names, and how many threads it needs at least.
struct reduction_split {
  std::uint64_t head;
  std::uint64_t packs;
  std::uint64_t loose;
  std::uint64_t threads;
};

/// Uses vectors from the first item at which all the addresses are aligned for them, if there is
/// one. Every allocation must start at a multiple of 16 bytes.
inline reduction_split split(const lockstep_reduction& call) {
  const std::uint64_t input_bytes = item_bytes(call.input_format);
  const std::uint64_t output_bytes = item_bytes(call.output_format);
  const std::uint64_t pack = 16 / input_bytes;
  const std::uint64_t output_alignment = std::min<std::uint64_t>(16, pack * output_bytes);

  const std::uint64_t misalignment = call.inputs[0]->offset % 16;
  const std::uint64_t head = std::min(call.items, (16 - misalignment) % 16 / input_bytes);
  const bool agree =
      (call.output->offset + head * output_bytes) % output_alignment == 0 &&
      std::all_of(call.inputs, call.inputs + call.input_count,
                  [&](const auto* input) { return input->offset % 16 == misalignment; });

  const std::uint64_t packs = agree ? (call.items - head) / pack : 0;
  const std::uint64_t loose = call.items - packs * pack;
  return {head, packs, loose, packs + (loose + pack - 1) / pack};
}

}  // namespace lockstep::plugin
