#include "trace/recorder.hpp"

#include <array>
#include <exception>
#include <functional>
#include <memory>
#include <new>
#include <string>
#include <utility>

#include "trace/recorder_state.hpp"

namespace lockstep::detail::tracing {
namespace {

[[gnu::tls_model("initial-exec")]] constinit thread_local thread_log* own_log = nullptr;
constinit thread_local bool is_exiting = false;

/// Saves a thread from taking the mutex for a name that it has used before.
struct known_name {
  std::uint64_t serial = 0;
  std::uint32_t number = 0;
  std::string text;
};

/// Hands in the thread's log when the thread ends.
struct thread_belongings {
  ~thread_belongings() {
    is_exiting = true;
    if (own_log == nullptr) return;
    recorder_state& state = recorder_state::get();
    const std::lock_guard lock(state.mutex);
    state.collect();
    state.logs[std::exchange(own_log, nullptr)->number()].reset();
  }

  // On the heap, because thread-local storage is scarce: see `this_thread`.
  using name_cache = std::array<known_name, 64>;
  std::unique_ptr<name_cache> names{new (std::nothrow) name_cache};
};

// Null once the thread's destructors have run. A log that is opened after that is never handed in.
thread_belongings* belongings() noexcept {
  if (is_exiting) return nullptr;
  thread_local thread_belongings own;
  return &own;
}

thread_log* open_log() noexcept {
  belongings();
  recorder_state& state = recorder_state::get();
  const std::lock_guard lock(state.mutex);
  state.with_session([&](session&) {
    std::size_t number = 0;
    while (number < state.logs.size() && state.logs[number]) ++number;
    if (number > UINT16_MAX) return;
    if (number == state.logs.size()) state.logs.emplace_back();
    state.logs[number] = std::make_unique<thread_log>(static_cast<std::uint16_t>(number));
    own_log = state.logs[number].get();
  });
  return own_log;
}

std::uint32_t number_for(std::string_view name, bool may_share) noexcept {
  thread_belongings* const own = belongings();
  auto* const names = own != nullptr ? own->names.get() : nullptr;
  known_name spare;
  known_name& known =
      names != nullptr ? (*names)[std::hash<std::string_view>()(name) % names->size()] : spare;
  if (known.serial == recording.serial && known.text == name) return known.number;
  recorder_state& state = recorder_state::get();
  const std::lock_guard lock(state.mutex);
  std::uint32_t number = none;
  state.with_session([&](session& trace) {
    number = trace.intern(name, may_share);
    if (number != none) known = {state.serial, number, std::string(name)};
  });
  return number;
}

}  // namespace

constinit main_switch recording;

void recorder_state::collect() noexcept {
  with_session([&](session& trace) {
    const ticks start = now();
    const auto read_logs = [&] {
      for (const auto& log : logs) {
        if (log) log->drain([&](const record& made) { trace.take(made); });
      }
    };
    read_logs();
    trace.note_progress();
    read_logs();
    trace.add_up();
    trace.recording_time += now() - start;
  });
  if (is_on()) return;
  for (const auto& log : logs) {
    if (log) log->drain([](const record&) {});  // its owner counts on the room
  }
}

std::uint32_t source::open(function_ref<description()> describe) noexcept {
  recorder_state& state = recorder_state::get();
  const std::lock_guard lock(state.mutex);
  std::uint32_t id = 0;
  state.with_session([&](session& trace) {
    if (known_ >> 32 != state.serial) {
      do {
        ++state.last_source;
      } while (state.last_source == 0 || trace.has_source(state.last_source));
      trace.open(state.last_source, describe());
      known_ = state.serial << 32 | state.last_source;
    }
    id = static_cast<std::uint32_t>(known_);
  });
  return id;
}

void source::close() noexcept {
  if (known_ == 0) return;
  const std::uint64_t known = known_.exchange(0);
  recorder_state& state = recorder_state::get();
  const std::lock_guard lock(state.mutex);
  if (known >> 32 != recording.serial) return;
  state.collect();
  state.with_session([&](session& trace) { trace.close(static_cast<std::uint32_t>(known)); });
}

void emit_in_haste(const record& made) noexcept {
  if (own_log == nullptr && open_log() == nullptr) return;
  own_log->add(made);
  if (own_log->holds(thread_log::capacity)) [[unlikely]] {
    recorder_state& state = recorder_state::get();
    const std::lock_guard lock(state.mutex);
    state.collect();
  }
}

bool emit(const record& made) noexcept {
  if (own_log == nullptr && open_log() == nullptr) return false;
  own_log->add(made);
  if (!own_log->holds(thread_log::batch)) [[likely]] {
    return false;
  }
  // Whoever has the mutex is most likely emptying this log too.
  recorder_state& state = recorder_state::get();
  std::unique_lock lock(state.mutex, std::try_to_lock);
  if (!lock) {
    if (!own_log->holds(thread_log::capacity)) return false;
    lock.lock();
  }
  state.collect();
  return true;
}

std::uint32_t thread_number() noexcept {
  return own_log != nullptr || open_log() != nullptr ? own_log->number() : 0;
}

std::uint32_t intern(std::string_view name) noexcept { return number_for(name, false); }

party member_named(std::string_view name) noexcept {
  const std::uint32_t number = number_for(name, true);
  return number == none ? party{party::role::others, 0} : party{party::role::member, number};
}

void mark(std::uint32_t source, mark_kind kind, std::string_view text,
          std::uint64_t superstep) noexcept {
  recorder_state& state = recorder_state::get();
  const std::lock_guard lock(state.mutex);
  state.with_session([&](session& trace) { trace.mark(source, kind, text, superstep); });
}

void mark_failure(std::uint32_t source, first_failure& failure, std::uint64_t superstep) noexcept {
  if (source == 0) return;
  try {
    failure.rethrow();
  } catch (const std::exception& known) {
    mark(source, mark_kind::failure, known.what(), superstep);
  } catch (...) {
    mark(source, mark_kind::failure, "an exception of unknown type", superstep);
  }
}

runtime_number::runtime_number() {
  start_if_asked();
  recorder_state& state = recorder_state::get();
  const std::lock_guard lock(state.mutex);
  std::size_t index = 0;
  while (index < state.runtimes.size() && state.runtimes[index]) ++index;
  if (index == state.runtimes.size()) state.runtimes.push_back(false);
  state.runtimes[index] = true;
  number_ = static_cast<std::uint32_t>(index + 1);
}

runtime_number::~runtime_number() {
  recorder_state& state = recorder_state::get();
  const std::lock_guard lock(state.mutex);
  state.runtimes[number_ - 1] = false;
}

}  // namespace lockstep::detail::tracing
