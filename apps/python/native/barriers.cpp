// The barriers. A thread arrives with the GIL, which therefore guards the plain members here, and
// waits without it.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <string>
#include <utility>

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>

#include <lockstep/barrier.hpp>
#include <lockstep/dynamic_barrier.hpp>

#include "bindings.hpp"
#include "conversions.hpp"
#include "interrupts.hpp"

namespace lockstep::python {
namespace {

using seconds = std::chrono::duration<double>;

/// A barrier's `while_waiting`. Cutting the wait itself into short ones would hide a stall from it.
/// A broken barrier quotes the exception, so Python's own, with its traceback, travels inside.
void look_for_signals(seconds /*waited*/) {
  try {
    check_signals();
  } catch (const nb::python_error&) {
    std::throw_with_nested(cancelled("a signal interrupted a thread's wait"));
  }
}

void wait_interruptibly(function_ref<void()> wait) {
  try {
    const released_gil released;
    wait();
  } catch (const cancelled& interruption) {
    std::rethrow_if_nested(interruption);
    throw;
  }
}

class fixed_barrier {
  using engine_barrier = barrier<std::function<void()>>;

 public:
  using token = engine_barrier::arrival_token;

  explicit fixed_barrier(std::ptrdiff_t parties)
      : barrier_(parties,
                 [this] {
                   if (!action_.is_none()) action_();
                 },
                 {.while_waiting = look_for_signals}) {}

  /// The action comes with each arrival, so that no cycle of references runs through this object.
  token arrive(nb::handle action) {
    action_ = action;
    return barrier_.arrive();
  }

  void wait(token& arrival, double timeout) {
    wait_interruptibly([&] { barrier_.wait_for(std::move(arrival), seconds(timeout)); });
  }

  void abort(std::string_view why) { barrier_.abort(why); }

 private:
  nb::handle action_;
  engine_barrier barrier_;
};

/// Refuses a second thread while one acts for the member.
class guarded_member {
 public:
  explicit guarded_member(dynamic_barrier::member joined) : member_(std::move(joined)) {}

  std::pair<std::uint64_t, int> arrive() {
    const turn mine(*this);
    const arrival made = member_.arrive();
    return {made.phase, static_cast<int>(made.status)};
  }

  bool wait(double timeout) {
    const turn mine(*this);
    bool is_in_time = false;
    wait_interruptibly([&] { is_in_time = member_.wait_for(seconds(timeout)); });
    return is_in_time;
  }

  void leave() noexcept { member_.leave(); }
  std::uint64_t phase() const { return member_.phase(); }

 private:
  class turn {
   public:
    explicit turn(guarded_member& self) : is_busy_(self.is_busy_) {
      if (std::exchange(is_busy_, true)) {
        throw error("member \"" + std::string(self.member_.name()) +
                    "\" is already arriving or waiting; give each thread a member of its own");
      }
    }
    ~turn() { is_busy_ = false; }
    turn(const turn&) = delete;
    turn& operator=(const turn&) = delete;

   private:
    bool& is_busy_;
  };

  dynamic_barrier::member member_;
  bool is_busy_ = false;
};

dynamic_barrier::completion completion_calling(nb::object listener) {
  if (listener.is_none()) return {};
  return [listener = std::move(listener)](const phase_summary& summary) {
    const nb::gil_scoped_acquire gil;  // a waiter closes a phase whose deadline has passed
    const auto listed = [](std::span<const std::string_view> names) {
      nb::list texts;
      for (const std::string_view name : names) texts.append(to_text(name));
      return nb::tuple(texts);
    };
    listener(summary.phase, static_cast<int>(summary.cause), listed(summary.took_part),
             listed(summary.missed));
  };
}

}  // namespace

void bind_barriers(nb::module_& module) {
  using namespace nb::literals;

  const nb::class_<fixed_barrier::token> token(module, "ArrivalToken");
  nb::class_<fixed_barrier>(module, "Barrier")
      .def(nb::init<std::ptrdiff_t>(), "parties"_a)
      .def("arrive", &fixed_barrier::arrive, "action"_a.none())
      .def("wait", &fixed_barrier::wait, "token"_a, "timeout"_a)
      .def("abort", &fixed_barrier::abort, "why"_a);

  nb::class_<guarded_member>(module, "Member")
      .def("arrive", &guarded_member::arrive)
      .def("wait", &guarded_member::wait, "timeout"_a)
      .def("leave", &guarded_member::leave)
      .def("phase", &guarded_member::phase);

  nb::class_<dynamic_barrier>(module, "DynamicBarrier")
      .def(
          "__init__",
          [](dynamic_barrier* self, std::size_t quorum, double share,
             std::optional<double> deadline, bool evicts, nb::object listener) {
            dynamic_options options{.quorum_count = quorum,
                                    .quorum_share = share,
                                    .late = evicts ? late_policy::evict : late_policy::keep,
                                    .while_waiting = look_for_signals};
            if (deadline) options.deadline = seconds(*deadline);
            new (self) dynamic_barrier(options, completion_calling(std::move(listener)));
          },
          "quorum_count"_a, "quorum_share"_a, "deadline"_a, "evicts"_a, "listener"_a.none())
      .def("join", [](dynamic_barrier& self,
                      std::string_view name) { return guarded_member(self.join(name)); })
      .def("phase", &dynamic_barrier::phase)
      .def("members", &dynamic_barrier::members)
      .def("abort", &dynamic_barrier::abort, "why"_a)
      .def("observe", [](const dynamic_barrier& self, std::uint64_t phase, double timeout) {
        bool is_in_time = false;
        wait_interruptibly([&] { is_in_time = self.observe_for(phase, seconds(timeout)); });
        return is_in_time;
      });
}

}  // namespace lockstep::python
