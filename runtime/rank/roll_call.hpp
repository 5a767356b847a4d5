#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "rank/ledger.hpp"
#include "workers/fiber_scheduler.hpp"
#include "workers/pool.hpp"
#include "workers/watchdog.hpp"

namespace lockstep::detail {

/// Every ledger of a run, and what they tell of ranks that are stuck or deadlocked.
class roll_call final : public watchdog::subject {
 public:
  roll_call(const pool& host, std::size_t ranks, std::size_t workers);

  std::size_t size() const noexcept { return fates_.size(); }

  /// The ledger of the group of all ranks.
  const std::shared_ptr<ledger>& world() const noexcept { return world_; }
  rank_record& operator[](std::size_t id) noexcept { return (*world_)[id]; }

  /// Another ledger, which is watched for as long as it lives.
  std::shared_ptr<ledger> open_ledger(std::vector<std::size_t> ids, ledger::series calls);

  /// A rank's fiber is labelled with its id.
  fiber_activity& activity(std::size_t worker) noexcept { return workers_[worker]; }
  std::size_t label_of_member(std::size_t parent) const noexcept { return size() + parent; }

  /// Shared by the threads that have no ranks.
  fiber_activity& other_activity() noexcept { return others_; }

  struct fate {
    std::atomic<bool> has_returned = false;  ///< Its body has, so it will start no more calls.
    std::atomic<bool> has_ended = false;     ///< Its body has, one way or another.
    bool was_unwinding = false;              ///< In a call that failed.
    std::atomic<std::uint32_t> live_members = 0;
  };
  fate& fate_of(std::size_t id) noexcept { return fates_[id]; }

  /// " in superstep 3", with the group unless it is that of all ranks.
  std::string describe_place(const ledger& calls, std::size_t witness) const;

  /// Describes ranks that wait for each other in different groups or series, if there are any. It
  /// may be called at any time, and never finds a deadlock that is not there.
  std::optional<std::string> find_deadlock() const;

  std::uint64_t progress() const noexcept override;
  std::optional<stall> diagnose() const override;

 private:
  struct alignas(line_pair) worker_entry : fiber_activity {};
  using ledgers = std::vector<std::shared_ptr<const ledger>>;

  ledgers live_ledgers() const;
  std::string describe_group(const ledger& calls) const;
  std::string describe_waits(const ledgers& all, const std::vector<const ledger*>& waits_in) const;
  std::uint64_t latest_superstep() const noexcept;

  const pool& host_;
  std::shared_ptr<ledger> world_;
  std::vector<fate> fates_;
  std::vector<worker_entry> workers_;
  worker_entry others_;
  mutable std::mutex mutex_;
  std::vector<std::weak_ptr<const ledger>> opened_;
};

}  // namespace lockstep::detail
