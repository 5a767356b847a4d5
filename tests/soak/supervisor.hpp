#pragma once

#include <chrono>
#include <functional>

namespace lockstep::soak {

struct supervision {
  std::chrono::duration<double> length;    ///< After which the subject is told that time is up.
  std::chrono::duration<double> patience;  ///< How long it may go without passing a check.
};

/// Runs `subject` in a child process, and says whether it ended well. Meanwhile it starts and stops
/// busy processes, and now and then forces all of the child's threads onto one CPU. Time in which
/// the supervisor was itself suspended does not count.
bool supervise(const supervision& terms, const std::function<void()>& subject);

}  // namespace lockstep::soak
