#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <lockstep/narrow.hpp>

namespace lockstep {

/// Compresses a series of gradients so that rounding errors do not add up: what one step loses is
/// added to the next. Each rank keeps its own, and one thread uses it at a time.
class error_feedback {
 public:
  /// For gradients of `size` values.
  explicit error_feedback(std::size_t size) : residual_(size) {}

  /// Encodes `gradient + residual` as `lockstep::encode` does, and keeps what that lost as the new
  /// residual, including what saturation cut off. Where the sum or its encoding is infinite or NaN
  /// the residual becomes zero, so one bad gradient does not spoil the later ones.
  ///
  /// Allocates nothing. Throws `error`, having changed nothing, if a size is wrong or `out`
  /// overlaps the gradient.
  template <detail::narrow_items Items>
  void encode(std::span<const float> gradient, Items&& out, overflow mode = overflow::non_finite) {
    encode_bytes(detail::format_of<detail::item_of<Items>>(), gradient,
                 std::as_writable_bytes(std::span(out)), mode);
  }

  /// What has not been sent yet. Write to it to restore a checkpoint or to start afresh.
  std::span<float> residual() noexcept { return {residual_.data(), residual_.size()}; }
  std::span<const float> residual() const noexcept { return {residual_.data(), residual_.size()}; }

 private:
  void encode_bytes(detail::format type, std::span<const float> gradient, std::span<std::byte> out,
                    overflow mode);

  std::vector<float> residual_;
};

}  // namespace lockstep
