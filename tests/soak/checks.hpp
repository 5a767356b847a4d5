// How a scenario fails. A failure ends the process at once, so that none can be taken for one of
// the exceptions that the scenarios inject.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <lockstep/error.hpp>

#include "soak/dice.hpp"

namespace lockstep::soak {

/// A deliberate defect, which shows that some check can fail.
enum class plant : std::uint8_t {
  none,
  result,   ///< The parallel code is given other inputs than the serial code.
  silence,  ///< A failure is expected, but not injected.
  hang,
  crash,
  heap,
  mapping,
  descriptor,
  thread,
  shm,
};

/// What all the soak's processes share.
struct bulletin {
  plant planted = plant::none;
  std::atomic<std::uint64_t> seed = 0;  ///< Of the round under way.
  std::atomic<bool> has_progressed = false;
  std::atomic<bool> is_time_up = false;
};

/// The first call comes before any fork.
bulletin& board();

[[noreturn]] void fail(std::string_view what);

/// Relaxed, so that a check orders nothing that Lockstep itself does not.
inline void expect(bool holds, std::string_view otherwise) {
  if (!holds) fail(otherwise);
  board().has_progressed.store(true, std::memory_order_relaxed);
}

template <class T>
void expect_same(const T& got, const T& serial, std::string_view what) {
  if (got != serial) fail("wrong result: " + std::string(what));
  expect(true, {});
}

/// Where an input comes from. The serial answer uses `seed` itself.
inline std::uint64_t for_parallel(std::uint64_t seed) {
  return board().planted == plant::result ? ~seed : seed;
}

/// Asked just before injecting a failure.
inline bool may_inject() { return board().planted != plant::silence; }

/// A user's own exception.
struct injected : std::exception {
  const char* what() const noexcept override { return "injected"; }
};

/// `action` must throw an `Error` whose message has `part` in it.
template <class Error>
void expect_error(std::string_view part, const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& thrown) {
    const std::string message = thrown.what();
    return expect(message.find(part) != std::string::npos,
                  "wrong error: expected \"" + std::string(part) + "\" in: " + message);
  }
  fail("missing error: expected \"" + std::string(part) + "\"");
}

/// Lockstep's order of arithmetic, written the obvious way. It overwrites `values`.
template <class T, class Operation>
T fold(std::vector<T>& values, Operation operation) {
  for (std::size_t gap = 1; gap < values.size(); gap *= 2) {
    for (std::size_t i = 0; i + gap < values.size(); i += 2 * gap) {
      values[i] = operation(values[i], values[i + gap]);
    }
  }
  return values.front();
}

}  // namespace lockstep::soak
