// A rank's request, checked and split into what all must agree on and what is its own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <lockstep/detail/request.hpp>

namespace lockstep::detail {

constexpr bool has_root(pattern shape) noexcept {
  return shape == pattern::reduce || shape == pattern::broadcast || shape == pattern::gather ||
         shape == pattern::scatter;
}
constexpr bool is_reduction(pattern shape) noexcept { return shape <= pattern::exclusive_scan; }

struct terms {
  const collective_call* call = nullptr;
  void* operation = nullptr;
  std::size_t items = 0;  ///< In the longer buffer. Zero for an uneven `all_to_all`.
  std::size_t block = 0;  ///< Each rank's share of those, if they are divided evenly.
  std::size_t root = rank_record::no_root;
  bool is_uneven = false;

  /// A hash of all that, and of the counts.
  std::uint64_t signature = 0;

  pattern shape() const noexcept { return call->shape; }
  std::size_t bytes() const noexcept { return items * call->bytes; }
  bool is_uneven_exchange() const noexcept { return is_uneven && shape() == pattern::all_to_all; }

  /// Whether a rank gets anything from the others.
  bool is_read_by(std::size_t id) const noexcept {
    if (!has_root(shape())) return true;
    return (id == root) == (shape() == pattern::reduce || shape() == pattern::gather);
  }

  /// No rank's input has more.
  std::size_t input_bytes() const noexcept {
    const bool is_block = shape() == pattern::gather || shape() == pattern::all_gather;
    return (is_block && !is_uneven ? block : items) * call->bytes;
  }
};

/// Where a rank's data is. Other workers read this while the call lasts.
struct buffers {
  const std::byte* in = nullptr;  ///< Null if this rank sends nothing.
  std::byte* out = nullptr;
  /// For an uneven call, where each rank's block starts, and then the total.
  std::vector<std::size_t> offsets;
  std::vector<std::size_t> receive_offsets;
};

/// Fills in `mine`. Throws `error` for arguments that no other rank's could make right. `rank` is
/// the caller's id in the whole run, for that message.
terms admit(const request& asked, std::size_t id, std::size_t size, std::size_t rank,
            buffers& mine);

/// Mixes a number into a signature. The tree adds signatures, so this must be far from linear.
constexpr std::uint64_t mix(std::uint64_t signature, std::uint64_t number) noexcept {
  const std::uint64_t product = (signature ^ number) * 0x9E37'79B9'7F4A'7C15;
  return (product ^ product >> 32) * 0xD6E8'FEB8'6659'FD93;
}

/// "called reduce of 8 float with sum and root 0 at main.cpp:12"
std::string describe(const collective_call& call, call_site site, std::size_t count,
                     std::size_t root);

/// What a rank's record does not hold, such as " (counts 3, 0, 5)".
std::string describe_layout(const collective_call& call, const buffers& theirs);

}  // namespace lockstep::detail
