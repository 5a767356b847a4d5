#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include <lockstep/broken_barrier.hpp>
#include <lockstep/detail/wait.hpp>
#include <lockstep/layout.hpp>
#include <lockstep/stall.hpp>

namespace lockstep {

namespace detail {
class dynamic_core;
struct dynamic_seat;
}  // namespace detail

template <class Real>
class dynamic_reduction;

/// What becomes of a member when a phase closes without it.
enum class late_policy : std::uint8_t { keep, evict };

struct dynamic_options {
  /// A phase closes once this many have arrived. Zero for no such rule.
  std::size_t quorum_count = 0;
  /// The same as a share of the phase's members, from 0 to 1, rounded up. With both, both must
  /// hold.
  double quorum_share = 0;
  /// A phase closes this long after its first arrival, quorum or not. Waiting members keep the
  /// time.
  std::optional<std::chrono::duration<double>> deadline = std::nullopt;
  late_policy late = late_policy::keep;

  /// The number of the first phase, below 2^63, for a run that resumes.
  std::uint64_t first_phase = 0;

  /// Where the members run, such as `rt.layout()`. It pins nothing. Unset, it is this machine.
  std::optional<lockstep::layout> layout = std::nullopt;
  stall_options stall = {};

  /// For each member or observer that waits. If it throws, only that wait ends: an arrival stands,
  /// and `wait` may be repeated.
  wait_callback while_waiting = {};
};

enum class closed_by : std::uint8_t { everyone, quorum, deadline };

/// All that timing decided about a phase. The names ascend, and last until the completion returns.
struct phase_summary {
  std::uint64_t phase = 0;
  closed_by cause = closed_by::everyone;
  std::span<const std::string_view> took_part;  ///< Never empty.
  std::span<const std::string_view> missed;
};

enum class attendance : std::uint8_t {
  took_part,
  missed,   ///< The phase had closed. The arrival counts in no phase, and the member stays.
  evicted,  ///< The same, and it is no longer a member.
};

struct arrival {
  std::uint64_t phase = 0;  ///< The phase that it was meant for.
  attendance status = attendance::took_part;

  bool took_part() const noexcept { return status == attendance::took_part; }
};

/// A barrier whose named members come and go. Any thread or fiber may call it.
///
/// What a member did before an arrival that took part happens before the completion function, which
/// happens before any wait for that phase returns. Members share the barrier's state, so they carry
/// on when this object is destroyed.
class dynamic_barrier {
 public:
  static constexpr std::size_t max_members = std::size_t{1} << 20;

  /// Runs once a phase, inside whichever `arrive`, `wait` or `leave` closed it. It may join, leave
  /// and abort, but not wait here. If it throws, the barrier breaks.
  using completion = std::function<void(const phase_summary&)>;

  /// One thread or fiber at a time acts for a member, and it need not always be the same one.
  class member {
   public:
    /// Belongs to no barrier, like one that was moved from: all but `leave` throw `error`.
    member() = default;
    member(member&&) noexcept = default;
    /// These two leave.
    member& operator=(member&& other) noexcept;
    ~member() { leave(); }

    std::string_view name() const;

    /// The phase that its next arrival is meant for. Just after `join`, its first phase.
    std::uint64_t phase() const;

    /// Never blocks. Throws `broken_barrier` if the barrier is broken, and `error` if the member
    /// has left, knows that it was evicted, or has arrived in a phase that is still under way.
    arrival arrive();

    /// Blocks until `phase()` has begun, so until the phase of the last arrival has ended. Throws
    /// `broken_barrier` if the barrier breaks first, and `error` inside a task.
    void wait() { wait_until(detail::never); }

    /// Says whether the wait ended in time. If not, nothing has changed and it may be repeated.
    template <class Rep, class Period>
    [[nodiscard]] bool wait_for(std::chrono::duration<Rep, Period> limit) {
      return wait_until(detail::deadline_after(limit));
    }

    arrival arrive_and_wait();

    /// Never blocks, and does nothing the second time. An arrival that was made still counts. The
    /// completion function may call it for any member that took part, even one that is waiting.
    void leave() noexcept;

   private:
    friend dynamic_barrier;
    template <class Real>
    friend class dynamic_reduction;

    member(std::shared_ptr<detail::dynamic_core> core, std::string_view name,
           std::shared_ptr<void> payload);
    detail::dynamic_seat& seat() const;
    bool wait_until(detail::deadline until);

    std::shared_ptr<detail::dynamic_core> core_;
    std::shared_ptr<detail::dynamic_seat> seat_;
  };

  /// Throws `error` for an option out of range.
  explicit dynamic_barrier(const dynamic_options& options = {}, completion on_completion = {});
  dynamic_barrier(const dynamic_barrier&) = delete;
  dynamic_barrier& operator=(const dynamic_barrier&) = delete;

  /// The member's first phase is the one under way. It is the next if this one is already closing,
  /// or if the name has been counted in it. Throws `error` if a member has that name.
  [[nodiscard]] member join(std::string_view name);

  /// The phase under way. It stands still while there are no members.
  std::uint64_t phase() const noexcept;
  std::size_t members() const;

  /// Blocks until `phase` has ended, without taking part. Throws as `member::wait` does.
  void observe(std::uint64_t phase) const { observe_until(phase, detail::never); }

  /// The same, and says whether it ended in time.
  template <class Rep, class Period>
  [[nodiscard]] bool observe_for(std::uint64_t phase,
                                 std::chrono::duration<Rep, Period> limit) const {
    return observe_until(phase, detail::deadline_after(limit));
  }

  /// Breaks the barrier and wakes its waiters, whose errors quote `why`.
  void abort(std::string_view why = {});

 private:
  template <class Real>
  friend class dynamic_reduction;

  explicit dynamic_barrier(std::shared_ptr<detail::dynamic_core> core) noexcept;
  bool observe_until(std::uint64_t phase, detail::deadline until) const;

  std::shared_ptr<detail::dynamic_core> core_;
};

}  // namespace lockstep
