#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include <lockstep/barrier_options.hpp>
#include <lockstep/broken_barrier.hpp>
#include <lockstep/detail/gate.hpp>
#include <lockstep/detail/occupancy.hpp>
#include <lockstep/detail/tracing.hpp>
#include <lockstep/detail/wait.hpp>
#include <lockstep/function_ref.hpp>

namespace lockstep::detail {

class arrival_tree;
namespace tracing {
class crossing;
}

/// What the fixed barriers share: the gate, the completion step, waiting, breaking and safe
/// destruction. They differ in how an arrival reaches the gate.
class barrier_core {
 public:
  struct design {
    const char* name;
    occupancy::seating seating;
    /// Gives null where everyone arrives at the gate itself.
    std::unique_ptr<arrival_tree> (*make_tree)(std::size_t participants, const barrier_options&);
  };

  struct ticket {
    detail::phase phase;
    bool is_over;
  };

  barrier_core(const design& kind, std::ptrdiff_t participants, function_ref<void()> completion,
               const barrier_options& options);
  ~barrier_core();
  barrier_core(const barrier_core&) = delete;
  barrier_core& operator=(const barrier_core&) = delete;

  std::uint32_t participants() const noexcept { return participants_; }
  occupancy& seats() noexcept { return seats_; }
  arrival_tree* tree() const noexcept { return tree_.get(); }
  const gate::pace& pace() const noexcept { return pace_; }

  ticket arrive_at_gate(std::uint64_t amount) {
    const gate::arrival mine = gate_.arrive(pace_, amount);
    if (mine.role == gate::role::waiter) return {mine.phase, false};
    if (mine.role != gate::role::opened) close(mine);
    asleep_.wake_all();
    return {mine.phase, true};
  }

  void wait(phase awaited, deadline until) {
    gate::state seen{};
    const auto has_moved = [&] {
      seen = gate_.read();
      return seen.phase() != awaited || seen.is_broken();
    };
    if (!glance(has_moved, crowd_) || seen.is_broken()) wait_longer(awaited, until);
  }

  /// Call after a wait. A participant that is alone never blocks, and would otherwise starve its
  /// worker's other fibers and never learn that its run has failed.
  void offer_turn_if_alone() {
    if (this_thread.hook != nullptr && expected() == 1) [[unlikely]] {
      offer_turn();
    }
  }

  void refuse_tasks() {
    if (this_thread.in_task) [[unlikely]] {
      misuse(
          "a task waited at it, but tasks may run one after another; order them with `after`, or "
          "use ranks");
    }
  }

  /// The phase under way. Throws if the barrier is broken.
  phase current_phase();

  /// The arrivals that the phase under way needs.
  std::uint32_t expected() const noexcept { return expected_.load(); }

  /// Call before the arrival that goes with it.
  void drop_one() noexcept { ++drops_; }

  /// For a call that holds a seat. The index is ignored where arrivals are anonymous.
  tracing::crossing trace_crossing(std::size_t index = 0) noexcept;

  void abort(std::string_view why);
  [[noreturn]] void misuse(std::string_view what);

 private:
  struct absence {
    std::size_t count = 0;
    std::vector<std::size_t> indexes;
  };
  struct incident;

  void close(const gate::arrival& mine);
  void wait_longer(phase awaited, deadline until);
  void sleep(phase awaited, function_ref<bool()> has_moved, deadline until);
  void offer_turn();
  void report_stall(phase awaited);
  std::uint32_t trace_id() noexcept;
  absence absence_in(gate::state seen);
  void break_phase(std::optional<phase> only, broken_barrier::reason cause, std::string_view why);
  void throw_if_broken(std::optional<phase> only);

  // Read at every crossing and hardly ever written.
  std::uint32_t participants_;
  std::unique_ptr<arrival_tree> tree_;
  gate::pace pace_;
  crowding crowd_;
  sleepers asleep_;
  std::atomic<std::uint32_t> expected_;
  std::atomic<std::uint32_t> drops_ = 0;
  occupancy seats_;
  function_ref<void()> completion_;
  std::unique_ptr<incident> incident_;

  alignas(line_pair) gate gate_;
};

}  // namespace lockstep::detail
