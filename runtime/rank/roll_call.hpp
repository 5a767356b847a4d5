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

/// Every ledger of a run, and what they tell of ranks that are stuck or deadlocked. Ranks go by
/// their ids in the whole run.
class roll_call final : public watchdog::subject {
 public:
  roll_call(const pool& host, std::size_t total, range own, std::size_t workers);

  std::size_t total() const noexcept { return world_->members().size(); }
  /// This process's ranks, and one worker's.
  range own() const noexcept { return own_; }
  range ranks_on(std::size_t worker) const noexcept;

  /// The ledger of the group of all ranks.
  const std::shared_ptr<ledger>& world() const noexcept { return world_; }
  rank_record& operator[](std::size_t id) noexcept { return (*world_)[id - own_.start()]; }

  /// Another ledger, which is watched for as long as it lives.
  std::shared_ptr<ledger> open_ledger(roster ranks, ledger::series calls);

  /// A rank's fiber is labelled with its id.
  fiber_activity& activity(std::size_t worker) noexcept { return workers_[worker]; }
  std::size_t label_of_member(std::size_t parent) const noexcept { return total() + parent; }

  /// Shared by the threads that have no ranks.
  fiber_activity& other_activity() noexcept { return others_; }

  struct fate {
    std::atomic<bool> has_returned = false;  ///< Its body has, so it will start no more calls.
    std::atomic<bool> has_ended = false;     ///< Its body has, one way or another.
    bool was_unwinding = false;              ///< In a call that failed.
    std::atomic<std::uint32_t> live_members = 0;
  };
  fate& fate_of(std::size_t id) noexcept { return fates_[id - own_.start()]; }

  std::uint64_t latest_superstep() const noexcept;

  /// " in superstep 3", with the group unless it is that of all ranks.
  std::string describe_place(const ledger& calls, std::size_t witness) const;

  /// Describes ranks that wait for each other in different groups or series, if there are any. It
  /// may be called at any time, and never finds a deadlock that is not there.
  std::optional<std::string> find_deadlock() const;

  /// For an inquest: the fewest calls that a rank has made in a series that spans processes.
  struct standing {
    std::uint64_t key;
    std::uint64_t fewest_calls;
  };

  /// Has `pool_with_others` turn this process's standings into the whole run's. Then describes the
  /// waits here if every rank waits for one that is behind, and is empty otherwise.
  std::string testify(function_ref<void(std::vector<standing>&)> pool_with_others) const;

  std::uint64_t progress() const noexcept override;
  std::optional<stall> diagnose() const override;

 private:
  struct alignas(line_pair) worker_entry : fiber_activity {};
  using ledgers = std::vector<std::shared_ptr<const ledger>>;

  ledgers live_ledgers() const;
  std::string describe_group(const ledger& calls) const;
  std::string describe_waits(const ledgers& all, const std::vector<const ledger*>& waits_in) const;
  std::string blame_workers(const std::vector<bool>& is_behind,
                            const std::vector<bool>& is_at_gateway,
                            std::vector<std::size_t>& missing) const;

  const pool& host_;
  range own_;
  std::shared_ptr<ledger> world_;
  std::vector<fate> fates_;
  std::vector<worker_entry> workers_;
  worker_entry others_;
  mutable std::mutex mutex_;
  std::vector<std::weak_ptr<const ledger>> opened_;
};

}  // namespace lockstep::detail
