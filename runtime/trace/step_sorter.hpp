// Gathers one source's records from all threads into whole steps.
//
// Nobody counts a step's records. A participant logs one step before it arrives at the next, so a
// record of a later step proves that all those of an earlier one have been logged. The logs are not
// read at one instant, so the proof is used only after they have all been read once more.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "trace/reckoner.hpp"

namespace lockstep::detail::tracing {

class step_sorter {
 public:
  explicit step_sorter(std::unique_ptr<reckoner> sums) : sums_(std::move(sums)) {}

  void take(const record& made);

  /// Call these in turn, each after a reading of all the logs.
  void note_progress() noexcept { proven_ = newest_; }
  void settle_ripe();

  void settle_all();

 private:
  /// Step numbers without the wrap.
  std::int64_t place_of(const record& made) const noexcept {
    const std::int64_t near = newest_.value_or(made.step);
    const std::uint32_t ahead = made.step - static_cast<std::uint32_t>(near);
    return near + (static_cast<std::int32_t>(ahead << 1) >> 1);
  }
  void settle_before(std::int64_t limit);

  std::unique_ptr<reckoner> sums_;
  std::vector<record> pending_;
  std::optional<std::int64_t> newest_;
  std::optional<std::int64_t> proven_;
  std::int64_t oldest_ = INT64_MAX;  // no pending record is older
  std::int64_t settled_before_ = INT64_MIN;

  // Kept for their memory.
  std::vector<std::uint32_t> slots_;
  std::vector<std::uint32_t> ends_;
  std::vector<const record*> in_order_;
};

}  // namespace lockstep::detail::tracing
