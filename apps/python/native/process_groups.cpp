// A process group that Python's threads can share, and whose waits end on Ctrl-C or a timeout.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <sstream>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>
#include <unistd.h>

#include <lockstep/error.hpp>
#include <lockstep/process_group.hpp>

#include "bindings.hpp"
#include "collective_calls.hpp"
#include "interrupts.hpp"

namespace lockstep::python {
namespace {

using python_site = std::pair<nb::str, int>;
using python_counts = std::optional<std::vector<std::size_t>>;

// The call that a thread is in. A split group shares its parent's `while_waiting`, so that cannot
// belong to a group.
class timed_call {
 public:
  timed_call(const process_group& processes, double timeout) noexcept
      : processes_(processes), timeout_(timeout), outer_(std::exchange(current, this)) {}
  ~timed_call() { current = outer_; }
  timed_call(const timed_call&) = delete;
  timed_call& operator=(const timed_call&) = delete;

  static void while_waiting(std::chrono::duration<double> waited) {
    check_signals();
    if (current == nullptr || waited.count() < current->timeout_) return;
    std::ostringstream message;
    message << "timed out after " << current->timeout_
            << " s: " << current->processes_.describe_wait();
    throw error(message.str());
  }

 private:
  static inline thread_local const timed_call* current = nullptr;

  const process_group& processes_;
  double timeout_;
  const timed_call* outer_;  // a signal's handler may call another group
};

call_site site_of(const python_site& site) {
  const char* const file = site.first.c_str();
  if (file == nullptr) PyErr_Clear();  // its name is not UTF-8
  return call_site::here(file != nullptr ? file : "?", site.second);
}

std::optional<std::span<const std::size_t>> scaled(python_counts& counts, std::size_t parts) {
  if (!counts) return std::nullopt;
  for (std::size_t& count : *counts) count = std::min(count, SIZE_MAX / parts) * parts;
  return *counts;
}

// `processes_` is emptied only by a thread that has both the GIL and the turn, so either keeps it.
class shared_group {
 public:
  explicit shared_group(process_group processes)
      : rank(processes.id()), size(processes.size()), processes_(std::move(processes)) {}

  static process_group join(const std::string& name, std::size_t rank, std::size_t size,
                            double timeout) {
    constexpr double a_year = 365 * 86400.0;
    const released_gil others_run;
    return {name,
            rank,
            size,
            {.join_timeout = std::chrono::duration<double>(std::min(timeout, a_year)),
             .while_waiting = timed_call::while_waiting}};
  }

  void barrier(const python_site& site, double timeout) {
    const call_site at = site_of(site);
    in_turn(timeout, [&] { processes_->barrier(at); });
  }

  void collect(const named_call& named, nb::handle source, nb::handle target,
               const python_site& site, double timeout, std::optional<std::size_t> root,
               python_counts counts, python_counts receive_counts) {
    const bool only_sends = named.is_broadcast() && root == rank;
    const held_memory out(target, !only_sends);
    const held_memory other(source.is(target) ? nb::handle(Py_None) : source, false);
    const held_memory& in = source.is(target) ? out : other;
    const collective_arguments given{.in = in.bytes(),
                                     .out = out.bytes(),
                                     .root = root.value_or(0),
                                     .counts = scaled(counts, named.parts()),
                                     .receive_counts = scaled(receive_counts, named.parts())};
    const call_site at = site_of(site);
    in_turn(timeout, [&] { processes_->call(named.call(), given, at); });
  }

  std::unique_ptr<shared_group> split(std::int64_t colour, const python_site& site,
                                      double timeout) {
    const call_site at = site_of(site);
    std::unique_ptr<shared_group> part;
    in_turn(timeout, [&] { part = std::make_unique<shared_group>(processes_->split(colour, at)); });
    return part;
  }

  void fail(const nb::str& cause) {
    const auto text = nb::cast<nb::bytes>(cause.attr("encode")("utf-8", "backslashreplace"));
    if (processes_) processes_->fail({text.c_str(), text.size()});
  }

  void close() {
    if (!processes_ || getpid() != creator_) return;
    std::unique_lock turn(mutex_, std::defer_lock);
    if (is_ours() || !turn.try_lock()) {
      processes_->fail("it closed the group during a call");
      if (is_ours()) return;  // this is a signal's handler, and the call beneath it now throws
      const released_gil others_run;
      turn.lock();
    }
    processes_.reset();
  }

  const std::size_t rank;
  const std::size_t size;

 private:
  bool is_ours() const noexcept {
    return caller_.load(std::memory_order_relaxed) == std::this_thread::get_id();
  }

  std::unique_lock<std::timed_mutex> take_turn() {
    if (is_ours()) throw error("a signal's handler cannot call the group that it interrupted");
    std::unique_lock turn(mutex_, std::try_to_lock);
    while (!turn) {
      // The thread that has the turn is not in the child, and never gives it back.
      if (getpid() != creator_) {
        throw error("a process group cannot be used in the child of a fork; join one of its own");
      }
      if (!turn.try_lock_for(signal_interval)) check_signals();
    }
    return turn;
  }

  template <class Call>
  void in_turn(double timeout, const Call& call) {
    const released_gil others_run;
    const std::unique_lock turn = take_turn();
    if (!processes_) throw error("the process group is closed");
    const timed_call timed(*processes_, timeout);
    // Relaxed, because a thread only ever looks for its own mark.
    caller_.store(std::this_thread::get_id(), std::memory_order_relaxed);
    const auto clear = [](auto* mark) { mark->store({}, std::memory_order_relaxed); };
    const std::unique_ptr<std::atomic<std::thread::id>, decltype(clear)> marked(&caller_, clear);
    call();
  }

  std::optional<process_group> processes_;
  std::timed_mutex mutex_;
  std::atomic<std::thread::id> caller_;
  pid_t creator_ = getpid();
};

}  // namespace

void bind_process_groups(nb::module_& module) {
  using nb::arg;
  nb::class_<shared_group>(module, "Group")
      .def(
          "__init__",
          [](shared_group* self, const std::string& name, std::size_t rank, std::size_t size,
             double timeout) {
            new (self) shared_group(shared_group::join(name, rank, size, timeout));
          },
          arg("name"), arg("rank"), arg("size"), arg("join_timeout"))
      .def_ro("rank", &shared_group::rank)
      .def_ro("size", &shared_group::size)
      .def("barrier", &shared_group::barrier)
      .def("collect", &shared_group::collect, arg("call"), arg("source").none(),
           arg("target").none(), arg("site"), arg("timeout"), arg("root") = nb::none(),
           arg("counts") = nb::none(), arg("receive_counts") = nb::none())
      .def("split", &shared_group::split)
      .def("fail", &shared_group::fail)
      .def("close", &shared_group::close);
}

}  // namespace lockstep::python
