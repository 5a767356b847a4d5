#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <lockstep/detail/pair_line.hpp>

#include "collective/venue.hpp"
#include "rank/crew.hpp"
#include "rank/frontier.hpp"
#include "rank/ledger.hpp"
#include "trace/recorder.hpp"

namespace lockstep::detail {

class async_queue;
class team;

/// What the ranks of one group in one process share. No other group touches any of it.
class cohort {
 public:
  /// `gate` is null if the group lies in this process.
  cohort(team& run, std::shared_ptr<ledger> ranks, std::shared_ptr<gateway> gate);
  ~cohort();
  cohort(const cohort&) = delete;
  cohort& operator=(const cohort&) = delete;

  /// Made when first asked for.
  const std::shared_ptr<async_queue>& queue();

  /// What a rank passed to its latest call.
  std::string deed_of(std::size_t seat) const;

  /// Fails the run, with what each rank that has reached the same call as `witness` passed.
  void fail_by_mismatch(std::size_t witness);

  /// Zero unless a trace is recording.
  std::uint32_t trace_id() noexcept;

  /// Call when its run has ended.
  void close() noexcept;

  team& players;
  std::shared_ptr<ledger> calls;
  std::unique_ptr<frontier> abroad;  // if the group spans processes
  venue place;
  std::vector<crew> crews;
  pair_line pair;

 private:
  tracing::source traced_;
  std::once_flag has_queue_;
  std::shared_ptr<async_queue> queue_;
};

}  // namespace lockstep::detail
