// The process's one recorder, as the hooks see it.
//
// A thread writes records into a log of its own. When that holds a batch, the thread takes the
// mutex, empties everyone's logs, and adds up the steps that are complete. Nothing here throws once
// a trace has started: if memory runs out, recording stops and `finish` says so.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <string_view>

#include <lockstep/detail/first_failure.hpp>
#include <lockstep/function_ref.hpp>
#include <lockstep/trace.hpp>

#include "trace/clock.hpp"
#include "trace/record.hpp"

namespace lockstep::detail::tracing {

/// Starts the trace that LOCKSTEP_TRACE asks for, once in a process. Every runtime and barrier
/// calls it when it is made. Throws `error` if the file cannot be written.
void start_if_asked();

/// These are `trace`'s. The number names the trace that was started.
std::uint64_t start(const std::filesystem::path& file, const trace_options& options);
void finish(std::uint64_t serial);
void finish_or_complain(std::uint64_t serial) noexcept;

/// Equal in processes that asked to trace to the same path, and zero with no trace.
std::uint64_t hash_of_path();
/// Moves the trace to a path with the id in it. Throws `error` if that cannot be written.
void set_path_apart(std::size_t process);

/// An object whose steps are recorded, such as a barrier. Any thread may use it.
class source {
 public:
  source() = default;
  ~source() { close(); }
  source(const source&) = delete;
  source& operator=(const source&) = delete;

  /// Its number in the trace under way, or zero if there is none. It describes itself once in each.
  std::uint32_t id(function_ref<description()> describe) noexcept {
    // Relaxed: the id comes by way of `known_` or the mutex.
    const std::uint64_t serial = recording.serial.load(std::memory_order_relaxed);
    if (serial == 0) return 0;
    const std::uint64_t known = known_;
    return known >> 32 == serial ? static_cast<std::uint32_t>(known) : open(describe);
  }

  /// Call when all its records have been made. It may then describe itself anew.
  void close() noexcept;

 private:
  std::uint32_t open(function_ref<description()> describe) noexcept;

  std::atomic<std::uint64_t> known_ = 0;  // the trace's serial above the id
};

/// Logs a record, and says whether the thread then spent time adding up.
bool emit(const record& made) noexcept;

/// The same for a thread that others are waiting for. It adds up only if its log is full.
void emit_in_haste(const record& made) noexcept;

/// The calling thread's number. That of a thread that has ended is used again.
std::uint32_t thread_number() noexcept;

/// A number for a name, in the trace under way. Members beyond some thousands share one.
std::uint32_t intern(std::string_view name) noexcept;
party member_named(std::string_view name) noexcept;

void mark(std::uint32_t source, mark_kind kind, std::string_view text,
          std::uint64_t superstep) noexcept;

/// `source` may be zero.
void mark_failure(std::uint32_t source, first_failure& failure, std::uint64_t superstep) noexcept;

/// The lowest number, from 1, that no other runtime has. Making one calls `start_if_asked`.
class runtime_number {
 public:
  runtime_number();
  ~runtime_number();
  runtime_number(const runtime_number&) = delete;
  runtime_number& operator=(const runtime_number&) = delete;

  std::uint32_t get() const noexcept { return number_; }

 private:
  std::uint32_t number_;
};

}  // namespace lockstep::detail::tracing
