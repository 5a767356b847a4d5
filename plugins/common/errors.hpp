// Lets a plug-in in C++ throw inside, while the ABI sees only a status and `last_error`.
#pragma once

#include <cstddef>
#include <cstdio>
#include <exception>
#include <new>
#include <stdexcept>
#include <string>
#include <string_view>

#include <lockstep/plugin.h>

namespace lockstep::plugin {

class failure : public std::runtime_error {
 public:
  failure(lockstep_status status, const std::string& message)
      : std::runtime_error(message), status_(status) {}

  lockstep_status status() const noexcept { return status_; }

 private:
  lockstep_status status_;
};

namespace detail {

inline thread_local const char* latest_message = "";
inline thread_local bool has_thread_ended = false;

// The destructors of a program's statics can call the plug-in after this one has run.
struct whole_message {
  ~whole_message() { has_thread_ended = true; }
  std::string text;
};

inline lockstep_status keep(lockstep_status status, const char* message) noexcept {
  if (!has_thread_ended) {
    try {
      thread_local whole_message whole;
      latest_message = whole.text.assign(message).c_str();
      return status;
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): its start is kept below
    }
  }
  thread_local char start[256];
  std::snprintf(start, sizeof start, "%s", message);
  latest_message = start;
  return status;
}

}  // namespace detail

inline const char* last_error() noexcept { return detail::latest_message; }

/// Runs `body`, and turns what it throws into a status and the calling thread's message.
template <class Body>
lockstep_status attempt(const Body& body) noexcept {
  try {
    body();
    return LOCKSTEP_OK;
  } catch (const failure& error) {
    return detail::keep(error.status(), error.what());
  } catch (const std::bad_alloc&) {
    return detail::keep(LOCKSTEP_OUT_OF_MEMORY, "the host is out of memory");
  } catch (const std::exception& error) {
    return detail::keep(LOCKSTEP_FAILED, error.what());
  } catch (...) {
    return detail::keep(LOCKSTEP_FAILED, "an exception of an unknown type");
  }
}

/// Makes a table entry of a function that returns nothing and throws: `.open = guarded<open>`.
template <auto Function, class... Arguments>
lockstep_status guarded(Arguments... arguments) noexcept {
  return attempt([&] { Function(arguments...); });
}

/// Fills a text field of the ABI, cutting what does not fit.
template <std::size_t Size>
void set_text(char (&field)[Size], std::string_view text) {
  field[text.copy(field, Size - 1)] = '\0';
}

}  // namespace lockstep::plugin
