#pragma once

#include <cstddef>

#include <lockstep/detail/collective_call.hpp>

#include "collective/kernels.hpp"
#include "numbers/codec.hpp"

namespace lockstep::detail {

/// A call's arithmetic, over runs of items. Inputs are widened, joined and then finished, so that a
/// narrow type is rounded once. For other types the wide form is the item itself.
class reducer {
 public:
  reducer(const collective_call& call, void* operation) noexcept;

  std::size_t wide_bytes() const noexcept {
    return codec_ != nullptr ? codec_->values_per_item * sizeof(float) : call_.bytes;
  }

  /// Returns `in` if it is wide already, and otherwise `room`.
  const std::byte* widen(const std::byte* in, std::byte* room, std::size_t items) const noexcept;

  /// `out` may be either input.
  void join(std::byte* out, const std::byte* left, const std::byte* right, std::size_t items) const;

  /// Makes items of the join of so many `terms`, and returns where they are. `room` is for twice
  /// as many wide items.
  const std::byte* finish(const std::byte* wide, std::byte* room, std::size_t items,
                          std::size_t terms) const noexcept;

  /// Whether two ranks' inputs can be taken through all three steps in one pass.
  bool has_one_pass() const noexcept;
  void in_one_pass(const join_task& task) const noexcept;

 private:
  std::size_t values_in(std::size_t items) const noexcept {
    return codec_ != nullptr ? items * codec_->values_per_item : items;
  }
  format wide_format() const noexcept {
    return codec_ != nullptr ? format::float32 : call_.numbers;
  }

  const collective_call& call_;
  void* operation_;
  const codec* codec_ = nullptr;
  join_kernel kernel_ = nullptr;
};

}  // namespace lockstep::detail
