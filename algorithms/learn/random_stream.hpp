#pragma once

#include <cstddef>
#include <cstdint>

#include <Random123/philox.h>

namespace lockstep::learn::detail {

/// Counter-based random numbers, which depend only on a seed, a purpose and two logical indexes.
class random_stream {
  using generator = r123::Philox4x64;

 public:
  /// A library lists its purposes, so that no two uses of one seed meet.
  template <class Purpose>
  random_stream(std::uint64_t seed, Purpose use, std::uint64_t first = 0,
                std::uint64_t second = 0) noexcept
      : key_{{seed, static_cast<std::uint64_t>(use)}}, counter_{{0, first, second, 0}} {}

  std::uint64_t bits() noexcept {
    const std::size_t at = drawn_++ % 4;
    if (at == 0) {
      block_ = generator()(counter_, key_);
      ++counter_[0];
    }
    return block_[at];
  }

  /// From 0 up to but not including 1.
  double uniform() noexcept { return static_cast<double>(bits() >> 11) * 0x1p-53; }

  /// For a bound below 2^32, and biased by at most its share of that.
  std::size_t below(std::size_t bound) noexcept { return (bits() >> 32) * bound >> 32; }

 private:
  generator::key_type key_;
  generator::ctr_type counter_;
  generator::ctr_type block_{};
  std::size_t drawn_ = 0;
};

}  // namespace lockstep::learn::detail
