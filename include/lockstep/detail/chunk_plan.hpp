#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/chunking.hpp>
#include <lockstep/range.hpp>

namespace lockstep::detail {

/// Throws `error` for an extent that was negative before its conversion.
std::size_t checked_extent(std::size_t extent);

/// The chunks of one run of a loop.
class chunk_plan {
 public:
  chunk_plan() = default;

  /// Keeps a pointer to `rule`.
  chunk_plan(std::size_t extent, const chunking& rule);

  std::size_t size() const noexcept { return size_; }

  bool may_have_empty_chunks() const noexcept { return by_cost_ != nullptr; }

  /// The first index of a chunk, or the extent for chunk `size()`.
  std::size_t start(std::size_t chunk) const {
    if (chunk == size_) return extent_;
    if (by_cost_ != nullptr) return start_by_cost(chunk);
    return (chunk * grain_ + (chunk * spare_ >> spare_shift)) & alignment_mask_;
  }

  range operator[](std::size_t chunk) const { return {start(chunk), start(chunk + 1)}; }

  friend bool operator==(const chunk_plan&, const chunk_plan&) = default;

 private:
  static constexpr int spare_shift = 10;

  std::size_t start_by_cost(std::size_t chunk) const;

  std::size_t extent_ = 0;
  std::size_t size_ = 0;
  std::uint64_t grain_ = 1;
  std::size_t spare_ = 0;  // the fraction of the grain, in 1,024ths
  std::size_t alignment_mask_ = ~std::size_t{0};
  const chunking* by_cost_ = nullptr;
};

}  // namespace lockstep::detail
