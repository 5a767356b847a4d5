#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <lockstep/detail/rank_record.hpp>
#include <lockstep/detail/wait.hpp>

#include "workers/fiber_scheduler.hpp"
#include "workers/pool.hpp"
#include "workers/watchdog.hpp"

namespace lockstep::detail {

/// Every rank's record, and the messages that say who is where.
class roll_call final : public watchdog::subject {
 public:
  roll_call(const pool& host, std::size_t ranks, std::size_t workers)
      : host_(host), entries_(ranks), workers_(workers) {}

  std::size_t size() const noexcept { return entries_.size(); }
  rank_record& operator[](std::size_t id) noexcept { return entries_[id].record; }

  /// A rank's fiber is labelled with its id.
  fiber_activity& activity(std::size_t worker) noexcept { return workers_[worker]; }
  std::size_t label_of_member(std::size_t parent) const noexcept { return size() + parent; }

  /// The rank's body has ended, one way or another.
  void sign_off(std::size_t id) noexcept { entries_[id].has_ended = true; }

  /// Who did what, among the ranks that have reached the same call as `witness`.
  std::string describe_mismatch(std::size_t witness) const;

  std::uint64_t progress() const noexcept override;
  std::optional<stall> diagnose() const override;

 private:
  struct alignas(line_pair) entry {
    rank_record record;
    std::atomic<bool> has_ended = false;
  };

  struct alignas(line_pair) worker_entry : fiber_activity {};

  std::string describe_call(std::uint64_t number) const;

  const pool& host_;
  std::vector<entry> entries_;
  std::vector<worker_entry> workers_;
};

}  // namespace lockstep::detail
