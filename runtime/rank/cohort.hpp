#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include <lockstep/detail/pair_line.hpp>

#include "collective/venue.hpp"
#include "rank/crew.hpp"
#include "rank/ledger.hpp"
#include "trace/recorder.hpp"

namespace lockstep::detail {

class async_queue;
class team;

/// What the ranks of one group share. No other group touches any of it.
class cohort {
 public:
  cohort(team& run, std::shared_ptr<ledger> ranks);
  ~cohort();
  cohort(const cohort&) = delete;
  cohort& operator=(const cohort&) = delete;

  /// Made when first asked for.
  const std::shared_ptr<async_queue>& queue();

  /// Fails the run, with what each rank that has reached the same call as `witness` passed.
  void fail_by_mismatch(std::size_t witness);

  /// Zero unless a trace is recording.
  std::uint32_t trace_id() noexcept;

  /// Call when its run has ended.
  void close_trace() noexcept { traced_.close(); }

  team& players;
  std::shared_ptr<ledger> calls;
  venue place;
  std::vector<crew> crews;
  pair_line pair;

 private:
  tracing::source traced_;
  std::once_flag has_queue_;
  std::shared_ptr<async_queue> queue_;
};

}  // namespace lockstep::detail
