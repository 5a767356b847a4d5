// The state that a dynamic barrier shares with its members.
//
// Each member owes the phase one count. Its seat holds the first phase that it has not settled, and
// whoever moves that on pays the count: the member by arriving, `leave`, or whoever cuts the phase
// short at a quorum or deadline. So an arrival is in a phase wholly or not at all, no count is ever
// in flight between two phases, and a phase always ends the same way: nothing more is owed.
//
// Arriving takes no lock. Joining, leaving and cutting take the mutex and mark the gate as changed,
// so that the closer takes it too. Nobody holds it while waiting or while user code runs.
// tests/models/dynamic_barrier.pml checks this protocol.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <lockstep/detail/wait.hpp>
#include <lockstep/dynamic_barrier.hpp>

#include "sync/dynamic_gate.hpp"
#include "sync/dynamic_tiers.hpp"
#include "sync/stall_reporter.hpp"
#include "trace/recorder.hpp"

namespace lockstep::detail {

struct dynamic_seat {
  static constexpr std::uint64_t no_phase = std::numeric_limits<std::uint64_t>::max();
  /// What `unsettled` holds once there is no member.
  static constexpr std::uint64_t left = no_phase - 1;
  static constexpr std::uint64_t evicted = no_phase - 2;

  bool is_gone() const noexcept { return end != no_phase; }

  std::string name;
  std::shared_ptr<void> payload;

  // Under the mutex. It counts in the phases from `first` up to `end`.
  std::uint64_t first = 0;
  std::uint64_t end = no_phase;
  std::uint64_t last_missed = no_phase;
  std::uint64_t arrived_early_for = no_phase;

  // For whoever holds its count, and between phases for the closer.
  std::uint32_t step = 1;
  bool is_tiered = false;
  bool is_located = false;
  std::uint32_t place = 0;
  std::optional<std::uint32_t> seen_at;

  // The member writes these in every phase, and only `unsettled` is ever touched by another. They
  // are padded rather than aligned, because an aligned allocation would slow every join.
  std::array<std::byte, line_pair> padding_before;
  std::atomic<std::uint64_t> unsettled = 0;
  std::uint64_t due = 0;
  bool knows_due_began = false;
  std::optional<arrival> last;
  std::array<std::byte, line_pair> padding_after;
};

class dynamic_core {
 public:
  /// `payloads` are those of the members who took part, in the same order.
  using completion = std::function<void(const phase_summary&, std::span<void* const> payloads)>;

  dynamic_core(const dynamic_options& options, completion on_completion);

  std::uint64_t phase() const noexcept { return gate_.phase_of(gate_.read()); }
  std::size_t members() const noexcept { return present_; }

  std::shared_ptr<dynamic_seat> join(std::string_view name, std::shared_ptr<void> payload);
  void leave(dynamic_seat& seat) noexcept;

  /// Throws unless the member's last arrival is over and done with.
  void check_may_arrive(dynamic_seat& seat);
  arrival arrive(dynamic_seat& seat);
  arrival arrive_and_wait(dynamic_seat& seat);

  static void refuse_tasks() {
    if (this_thread.in_task) [[unlikely]] {
      refuse_task();
    }
  }
  bool wait(dynamic_seat& seat, deadline until);
  bool wait_for_start(std::uint64_t phase, deadline until);

  void abort(std::string_view why);

  /// The same calls while a trace is recording.
  arrival arrive_traced(dynamic_seat& seat);
  arrival arrive_and_wait_traced(dynamic_seat& seat);
  bool wait_traced(dynamic_seat& seat, deadline until);

 private:
  using state = dynamic_gate::state;
  /// The gate's word, for the caller that paid the last count and must now close the phase.
  using closing = std::optional<state>;

  bool has_quorum_rule() const noexcept { return quorum_ > 0 || quorum_share_ > 0; }

  // dynamic_arrival.cpp
  bool arrive_early(dynamic_seat& seat);
  void after_paying(dynamic_seat& seat, std::uint64_t phase, state seen);
  arrival arrive_late(dynamic_seat& seat, std::uint64_t unsettled);
  void locate(dynamic_seat& seat) noexcept;
  std::optional<state> pay(const dynamic_seat& seat) noexcept;
  bool close(state seen, const dynamic_seat* closer = nullptr);
  void complete(std::uint64_t phase, bool is_changed);
  void offer_turn();
  bool wait_keeping_time(std::uint64_t due, deadline until);
  bool linger_and_learn(function_ref<bool()> ready);
  bool wait_longer(std::uint64_t phase, deadline until);
  void cut_and_close(std::uint64_t phase, closed_by cause);

  // dynamic_roster.cpp. All of these need the mutex.
  std::uint32_t slack_among(std::size_t members) const noexcept;
  bool try_admit(state& seen) noexcept;
  closing remove(dynamic_seat& seat) noexcept;
  closing cut(std::uint64_t phase, closed_by cause) noexcept;
  closing cut_if_quorate(std::uint64_t phase) noexcept;
  closing reopen(std::uint64_t phase, const dynamic_seat* closer) noexcept;
  void summarise(std::uint64_t phase);

  // dynamic_failure.cpp
  std::vector<std::string_view> absentees(std::uint64_t phase) const;
  std::string describe(std::span<const std::string_view> missing) const;
  void report_stall();
  void break_phase(broken_barrier::reason cause, std::string_view why);
  [[noreturn]] void throw_broken();
  [[noreturn]] static void refuse_task();

  // dynamic_tracing.cpp
  std::uint32_t trace_id() noexcept;
  void trace_change(tracing::mark_kind change, const dynamic_seat& seat, std::uint64_t phase,
                    bool counts) noexcept;

  // Read at every crossing and hardly ever written.
  std::size_t quorum_;
  double quorum_share_;
  std::optional<std::chrono::duration<double>> time_limit_;
  bool waits_for_everyone_;
  late_policy late_;
  completion completion_;
  std::unique_ptr<dynamic_tiers> tiers_;
  std::size_t cpus_;
  std::optional<double> quota_;
  std::optional<layout> layout_;
  stall_reporter stalls_;
  wait_callback while_waiting_;
  std::uint32_t gate_inputs_ = 0;         // what an unchanged, held phase starts by owing
  std::atomic<std::uint32_t> slack_ = 0;  // how many the quorum can do without
  std::atomic<crowding> crowd_ = crowding::none;
  sleepers asleep_;
  tracing::source traced_;

  dynamic_gate gate_;
  std::atomic<deadline> cutoff_ = never;  // set by the phase's first arrival

  alignas(line_pair) std::mutex mutex_;
  // A name is there twice when it rejoins while its old seat still counts in a phase.
  std::multimap<std::string_view, std::shared_ptr<dynamic_seat>> roster_;
  std::atomic<std::uint32_t> present_ = 0;  // seats that are not gone
  std::uint32_t counted_ = 0;               // seats that count in this phase
  closed_by cause_ = closed_by::everyone;
  std::optional<std::uint64_t> stalled_phase_;
  std::optional<broken_barrier> failure_;

  // The closer's own. An unchanged phase reuses the lists of the one before.
  alignas(line_pair) bool lists_are_stale_ = true;
  closed_by listed_cause_ = closed_by::everyone;
  std::vector<std::string_view> took_part_;
  std::vector<std::string_view> missed_;
  std::vector<void*> payloads_;
};

}  // namespace lockstep::detail
