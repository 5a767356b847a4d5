// Going back to a barrier: to a snapshot in memory after a failure, or to a checkpoint on disk
// after the process has ended. The result has the bits of an undisturbed run, on any number of
// workers and processes.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <lockstep/detail/kept_item.hpp>
#include <lockstep/group.hpp>
#include <lockstep/recovery_options.hpp>
#include <lockstep/superstep.hpp>

namespace lockstep {
namespace detail {
class keeper;
}

class rank_state;

/// The state that a snapshot holds: all that one step hands on to the next. Names are unique, and
/// everything is registered before `start`; otherwise `keep` throws `checkpoint_error`.
class kept_state {
 public:
  kept_state(const kept_state&) = delete;
  kept_state& operator=(const kept_state&) = delete;

  /// A trivially copyable value, a contiguous range of them, a `device_buffer` or a `reduce` node.
  /// The variable is looked at afresh each time, so it must outlive the run, and may be swapped.
  /// A range that has `resize` gets its length back too.
  template <class T>
  void keep(std::string name, T&& object) {
    add(std::move(name), detail::item_for(std::forward<T>(object)));
  }

  /// Anything else. `load` must read all that `save` wrote, and replace whatever is there.
  void keep(std::string name, std::function<void(state_writer&)> save,
            std::function<void(state_reader&)> load) {
    add(std::move(name), {.save = std::move(save), .load = std::move(load)});
  }

 protected:
  ~kept_state() = default;

 private:
  friend rank_state;
  friend recovery;
  kept_state() = default;

  void add(std::string name, detail::kept_item item);

  std::vector<detail::kept_item> items_;
  bool has_started_ = false;
};

/// One rank's own state in `recovery::run`. Its mailboxes, distributed arrays, and mail and puts
/// that are not yet delivered are part of it without being registered. Only that rank's own
/// body uses it.
class rank_state : public kept_state {
 public:
  /// A collective call, made once the rank has its state, mailboxes and arrays. Puts all of them
  /// back as they were at the last snapshot, and returns its step: zero if the run begins afresh.
  std::uint64_t start(call_site at = call_site::here());

  /// A collective call that ends a step, and takes a snapshot if one is due. Returns false on every
  /// rank if the run was asked to stop, and the body should then return.
  ///
  /// The rank holds the mailboxes and arrays that it held at `start`, and has no `get` under way,
  /// or it throws `checkpoint_error`. Its asynchronous collectives have been waited for.
  [[nodiscard]] bool cut(call_site at = call_site::here());

 private:
  friend class recovery;
  rank_state(detail::keeper& shared, rank& self) noexcept : shared_(shared), self_(self) {}

  void require_clean_cut() const;
  void require_nothing_kept() const;
  void take_snapshot(call_site at);
  bool leads() const noexcept { return self_.id() == neighbours_.start(); }

  detail::keeper& shared_;
  rank& self_;
  range neighbours_;               // the ranks of this process
  std::optional<group> speakers_;  // with several processes, the first rank of each
  std::uint64_t step_ = 0;
  std::uint64_t holdings_ = 0;
};

/// The snapshots and checkpoints of one run. One thread uses it at a time, and while it does, no
/// other thread or device touches the state. The runtime must outlive it.
///
/// Register the state, and then call one of `run_until` and `run`, or write a loop of your own:
///
///     for (auto step = guard.start(); step < steps; ++step) {
///       work();
///       if (!guard.cut()) break;
///     }
///     guard.finish();
///
/// With `recovery_options::across`, making it and its calls from `run_until` on are collective, but
/// for `request_stop` and the last three. What is registered here must be the same in every process
/// that registers it, and process 0 registers all of it.
class recovery : public kept_state {
 public:
  struct outcome {
    std::uint64_t steps = 0;  ///< Counting those before a resume.
    bool converged = false;   ///< For ranks, that they ran to their end.
    bool stopped = false;     ///< On request, with a checkpoint if there is a folder.
  };

  /// Holds the folder until it is destroyed. Throws `checkpoint_error` if the folder cannot be
  /// written, if another run holds it, or if it has checkpoints and `resume` is not set.
  recovery(runtime& rt, recovery_options options);

  /// Waits for a checkpoint that is being written. Only `finish` tells whether that failed.
  ~recovery();

  /// Names a setting or an input that decides the result, so that a checkpoint for which it differs
  /// is refused. It is text, a number, or a contiguous range of plain data, which is checksummed.
  /// Call it before the run begins.
  template <class T>
  void depends_on(std::string name, const T& value) {
    if constexpr (std::convertible_to<const T&, std::string_view>) {
      add_setting(std::move(name), std::string(std::string_view(value)));
    } else if constexpr (std::same_as<T, bool>) {
      add_setting(std::move(name), value ? "true" : "false");
    } else if constexpr (std::is_integral_v<T>) {
      add_setting(std::move(name), std::to_string(value));
    } else if constexpr (std::is_floating_point_v<T>) {
      add_setting(std::move(name), shortest_text(value));
    } else {
      static_assert(detail::plain_range<const T>, "this is not text, a number or a plain range");
      add_input(std::move(name), detail::bytes_in(value));
    }
  }

  /// As `superstep::run_until`, with a cut between any two runs. Resumes, rolls back, and returns
  /// once the last checkpoint is on disk.
  template <std::predicate Done>
  outcome run_until(superstep& graph, Done is_done, std::uint64_t max_steps,
                    const std::stop_token& stop = {}) {
    return repeat(graph, [&] { return static_cast<bool>(is_done()); }, max_steps, stop);
  }

  /// The same for any step: calls `advance()` until it returns true.
  template <std::predicate Advance>
  outcome run_until(Advance advance, std::uint64_t max_steps) {
    return repeat([&] { return static_cast<bool>(advance()); }, max_steps);
  }

  /// As `runtime::run`, for a `body(rank&, rank_state&)` that is entered again from the top after a
  /// failure. What is registered here is shared by the ranks. Their number cannot change.
  template <std::invocable<rank&, rank_state&> Body>
  outcome run(std::size_t ranks, const Body& body, const run_options& options = {}) {
    return run(ranks, 0, body, options);
  }

  /// The same with so many more ranks, for processes that would otherwise have none. They come
  /// last, and keep no state or mail of their own, so their number can change from resume to
  /// resume.
  template <std::invocable<rank&, rank_state&> Body>
  outcome run(std::size_t ranks, std::size_t spares, const Body& body,
              const run_options& options = {}) {
    return run_ranks(ranks, spares, [&](rank& self, rank_state& own) { body(self, own); }, options);
  }

  /// Loads the checkpoint to resume from, if there is one, and returns `step()`. Throws
  /// `checkpoint_error` if that is of another run, or if all are damaged.
  std::uint64_t start();

  /// Ends a step, and takes a snapshot if one is due. Returns false if the run was asked to stop.
  /// Throws `checkpoint_error` if an earlier checkpoint could not be written.
  [[nodiscard]] bool cut();

  /// Whether the next `cut` takes a snapshot, for state that must be gathered first. Asking settles
  /// it, so a later request to stop waits for the cut after that.
  bool is_due();

  /// Those two from inside a run across the processes, where the `process_group` takes no calls.
  /// Throws `checkpoint_error` unless `speakers` has one rank of each, in their order.
  [[nodiscard]] bool cut(group& speakers);
  bool is_due(group& speakers);

  /// Calls `work`, and throws in every process if that does in any: elsewhere, an `error` that
  /// names the process and gives its message. So none waits for another that has given up.
  void together(function_ref<void()> work);

  /// From any thread, for code that does not own the flag: has the next cut do as if
  /// `recovery_options::stop` were set.
  void request_stop() noexcept;

  /// In a catch block: restores the last snapshot and returns its step. Throws the exception again
  /// if no retry is left, or if it is `cancelled` or a `checkpoint_error`.
  std::uint64_t roll_back();

  /// Waits until the last checkpoint is on disk, or throws `checkpoint_error`.
  void finish();

  /// How many steps lie behind the state.
  std::uint64_t step() const noexcept;
  /// Whether a cut has returned false.
  bool has_stopped() const noexcept;
  const recovery_options& options() const noexcept;

 private:
  static std::string shortest_text(float value);
  static std::string shortest_text(double value);
  static std::string shortest_text(long double value);
  void add_setting(std::string name, std::string value);
  void add_input(std::string name, std::span<const std::byte> bytes);
  outcome repeat(superstep& graph, function_ref<bool()> is_done, std::uint64_t max_steps,
                 const std::stop_token& stop);
  outcome repeat(function_ref<bool()> advance, std::uint64_t max_steps);
  outcome run_ranks(std::size_t ranks, std::size_t spares,
                    function_ref<void(rank&, rank_state&)> body, run_options options);

  std::unique_ptr<detail::keeper> keeper_;
};

}  // namespace lockstep
