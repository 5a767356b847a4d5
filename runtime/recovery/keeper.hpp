// What lies behind a `recovery`: when snapshots are due, where they go, and how a run returns to
// one.
//
// Without retries there is one snapshot, which a cut overwrites once the writer has finished with
// it. With retries there are two, so that a failure during a cut leaves the one before it whole.
//
// Each process of a run has a keeper, and only that of process 0 has the folder and the clock.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <optional>
#include <vector>

#include <lockstep/recovery.hpp>

#include "recovery/background_writer.hpp"
#include "recovery/checkpoint_folder.hpp"
#include "recovery/council.hpp"
#include "recovery/snapshot.hpp"
#include "workers/fork_guard.hpp"

namespace lockstep::detail {

class keeper {
 public:
  /// What a cut does.
  struct verdict {
    bool takes_snapshot = false;
    bool stops = false;
    friend bool operator==(const verdict&, const verdict&) = default;

    /// Processes combine theirs by a bitwise or.
    unsigned bits() const noexcept { return (takes_snapshot ? 1U : 0U) | (stops ? 2U : 0U); }
    static verdict of(unsigned bits) noexcept { return {(bits & 1U) != 0, (bits & 2U) != 0}; }
  };

  /// What the ranks of `recovery::run` share.
  struct rank_board {
    alignas(line_pair) std::array<verdict, 2> verdicts;  // for odd and even steps
    std::vector<state_writer> unsent;                    // by sender
  };

  keeper(runtime& workers, recovery_options chosen, const std::vector<kept_item>& shared_items);

  void add_setting(std::string name, std::string value);
  void start(std::size_t ranks, std::size_t spares);
  /// Once the ranks are running, which shows that their number is not absurd.
  void make_room_for_ranks();
  void roll_back();
  void finish();

  /// A cut is `judge`; then, for a snapshot, `begin_snapshot`, the running of `copies` and
  /// `pool_snapshot`; and then `end_step`.
  verdict judge(council& all);
  void begin_snapshot();
  void pool_snapshot(council& all);
  void end_step();
  bool cut(council& all);

  /// In place of `judge`: what this process would do, and then what all have agreed on.
  verdict propose();
  void settle(verdict agreed) noexcept { verdict_ = agreed; }

  /// The first half of a return to the latest snapshot, before `copies` are run, and the second.
  void begin_restoring();
  void end_restoring() const;

  /// For the last step of a run, after which there is nothing to resume.
  void count_step() noexcept { ++step_; }

  bool takes_snapshots() const noexcept { return has_folder() || options.retries > 0; }
  snapshot& latest() noexcept { return snapshots_[latest_]; }
  snapshot& next() noexcept { return snapshots_[options.retries > 0 ? 1 - latest_ : latest_]; }
  std::uint64_t step() const noexcept { return step_; }
  bool has_stopped() const noexcept { return has_stopped_; }
  bool is_spare(std::size_t rank) const noexcept { return rank >= ranks_; }
  range own_ranks() const noexcept;

  rank_board board;
  runtime& rt;
  const recovery_options options;
  const fork_guard fork;
  council processes;
  copy_list copies;
  std::atomic<bool> is_asked_to_stop = false;

 private:
  using clock = std::chrono::steady_clock;

  bool has_folder() const noexcept { return !options.folder.empty(); }
  void require_same_run();
  bool resume();
  bool read_latest(const checkpoint_folder& folder);
  void require_no_later_elsewhere();
  void agree_on_latest();
  void require_started() const;
  void restore_latest();
  void run_copies();
  void tell(const recovery_notice& notice) const;

  const std::vector<kept_item>& items_;
  std::vector<snapshot::setting> settings_;
  std::size_t ranks_ = 0;
  std::size_t spares_ = 0;
  std::array<snapshot, 2> snapshots_;
  std::size_t latest_ = 0;
  clock::time_point taken_at_;
  tracing::ticks paused_at_ = 0;
  std::size_t retries_used_ = 0;  // on the latest snapshot

  std::uint64_t step_ = 0;
  std::optional<verdict> verdict_;
  bool has_started_ = false;
  bool has_stopped_ = false;

  std::optional<checkpoint_folder> folder_;
  std::optional<background_writer> writer_;  // last, as it uses the rest
};

}  // namespace lockstep::detail
