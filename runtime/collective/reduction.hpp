// The arithmetic of a job, in the fixed order. It goes a tile at a time, so that partial results
// stay in the L1 cache and the scratch memory does not grow with the message.
#pragma once

#include <cstddef>

#include <lockstep/function_ref.hpp>
#include <lockstep/range.hpp>

#include "collective/job.hpp"
#include "collective/reducer.hpp"

namespace lockstep::detail {

class reduction {
 public:
  /// Gives a subtree's wide values from an item on, or null if it has not been folded.
  using partial_results = function_ref<const std::byte*(range node, std::size_t item)>;

  explicit reduction(const job& work, partial_results partials = {}) noexcept
      : job_(work), math_(work.call(), work.agreed().operation), partials_(partials) {}

  const reducer& math() const noexcept { return math_; }

  /// From the inputs to the outputs, and unless it is a scan, also to `copy` if there is one.
  void run(range items, range receivers, std::byte* copy = nullptr);

  /// The same in steps. The first folds one subtree of the ranks, and the others the whole tree.
  void fold_inputs(range node, range items, std::byte* wide);
  void finish_partials(range items, std::byte* finished);
  void deliver_wide(const std::byte* wide, range items, range receivers);

 private:
  template <class Visit>
  void for_each_tile(range items, const Visit& visit);
  std::byte* tile(std::size_t index) const noexcept { return tiles_ + index * tile_bytes_; }
  const std::byte* finish(const std::byte* wide, range items, std::size_t terms) const noexcept;

  const std::byte* fold(range node, range items, std::size_t depth, std::byte* out) const;
  const std::byte* sum_exactly(std::size_t ranks, range items) const;
  void run_for_two(range items, range receivers, std::byte* copy) const;
  void scan(range items, range receivers) const;
  void scan_exactly(range items, range receivers) const;

  const job& job_;
  reducer math_;
  partial_results partials_;
  std::byte* tiles_ = nullptr;
  std::size_t tile_bytes_ = 0;
};

}  // namespace lockstep::detail
