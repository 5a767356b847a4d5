// Starting and finishing a trace: by hand, from the environment, at exit and across a fork.

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <utility>

#include <pthread.h>

#include <lockstep/error.hpp>
#include <lockstep/trace.hpp>

#include "os/environment.hpp"
#include "trace/recorder.hpp"
#include "trace/recorder_state.hpp"
#include "trace/trace_file.hpp"

namespace lockstep {
namespace detail::tracing {
namespace {

constexpr std::uint64_t whichever = 0;

// The parent's trace is not the child's to write. It may start one of its own.
void forget_in_child() noexcept {
  recorder_state& state = recorder_state::get();
  recording.serial = 0;
  state.current.reset();
  state.target.reset();
  if (!state.is_by_hand) state.has_heard_environment = false;
  state.mutex.unlock();
}

// With the mutex.
void begin_session(recorder_state& state, std::unique_ptr<destination> target,
                   const trace_options& options, bool is_by_hand) {
  static const bool finishes_at_exit = std::atexit([] { finish_or_complain(whichever); }) == 0;
  if (!finishes_at_exit) throw std::bad_alloc();
  choose_clock();
  state.current = std::make_unique<session>(options.slices);
  state.target = std::move(target);
  state.is_by_hand = is_by_hand;
  state.is_set_apart = false;
  state.has_run_out = false;
  recording.serial = ++state.serial;
}

}  // namespace

recorder_state& recorder_state::get() {
  static recorder_state& state = []() -> recorder_state& {
    auto made = std::make_unique<recorder_state>();
    if (pthread_atfork([] { get().mutex.lock(); }, [] { get().mutex.unlock(); }, forget_in_child)) {
      throw std::bad_alloc();
    }
    return *made.release();
  }();
  return state;
}

void start_if_asked() {
  recorder_state& state = recorder_state::get();
  if (state.has_heard_environment) return;
  const std::lock_guard lock(state.mutex);
  if (state.has_heard_environment) return;
  if (const std::string setting(support::setting("LOCKSTEP_TRACE")); !setting.empty()) {
    begin_session(state, destination::from_environment(setting), {}, /*is_by_hand=*/false);
  }
  state.has_heard_environment = true;
}

std::uint64_t start(const std::filesystem::path& file, const trace_options& options) {
  auto target = destination::exactly(file);
  recorder_state& state = recorder_state::get();
  std::unique_lock lock(state.mutex);
  state.has_heard_environment = true;
  if (state.current && !state.is_by_hand) {
    const std::uint64_t earlier = state.serial;
    lock.unlock();
    finish_or_complain(earlier);
    lock.lock();
  }
  if (state.current) {
    throw error("cannot trace to " + file.string() + " while a trace to " +
                state.target->path().string() + " is recording; finish that one first");
  }
  begin_session(state, std::move(target), options, /*is_by_hand=*/true);
  return state.serial;
}

void finish(std::uint64_t serial) {
  recorder_state& state = recorder_state::get();
  std::unique_lock lock(state.mutex);
  if (!state.current || (serial != whichever && serial != state.serial)) return;
  state.collect();
  recording.serial = 0;
  const std::unique_ptr<session> ended = std::move(state.current);
  const std::unique_ptr<destination> target = std::move(state.target);
  if (state.has_run_out) {
    throw error("cannot write the trace " + target->path().string() +
                ": memory ran out while it was recording");
  }
  lock.unlock();
  ended->end();
  target->write([&](const support::draft_file& file) { write_trace(*ended, file); });
}

std::uint64_t hash_of_path() {
  if (!is_on()) return 0;
  recorder_state& state = recorder_state::get();
  const std::lock_guard lock(state.mutex);
  return state.target ? hash_value(state.target->wish()) | 1 : 0;
}

void set_path_apart(std::size_t process) {
  recorder_state& state = recorder_state::get();
  const std::lock_guard lock(state.mutex);
  if (!state.target || state.is_set_apart) return;
  state.target = state.target->for_process(process);
  state.is_set_apart = true;
}

void finish_or_complain(std::uint64_t serial) noexcept {
  try {
    finish(serial);
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "lockstep: %s\n", failure.what());
  }
}

}  // namespace detail::tracing

trace::trace(const std::string& file, const trace_options& options)
    : serial_(detail::tracing::start(file, options)) {}

trace::~trace() { detail::tracing::finish_or_complain(serial_); }

// NOLINTNEXTLINE(readability-make-member-function-const): it changes what the object stands for
void trace::finish() { detail::tracing::finish(serial_); }

}  // namespace lockstep
