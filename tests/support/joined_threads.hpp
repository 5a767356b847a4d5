#pragma once

#include <atomic>
#include <cstddef>
#include <string>
#include <type_traits>
#include <vector>

#include <unistd.h>

#include <lockstep/process_group.hpp>

#include "threads.hpp"

namespace lockstep::test {

inline std::string fresh_group_name() {
  static std::atomic<int> made = 0;
  return "joined-threads-" + std::to_string(getpid()) + "-" + std::to_string(++made);
}

/// Has threads stand in for the processes of a group, and returns each one's `body(group)`.
template <class Body>
auto in_processes(std::size_t count, const Body& body) {
  const std::string name = fresh_group_name();
  std::vector<std::invoke_result_t<Body, process_group&>> results(count);
  on_threads(count, [&](std::size_t id) {
    process_group own(name, id, count);
    results[id] = body(own);
  });
  return results;
}

/// The message of what each threw.
inline std::vector<std::string> failures_in(std::size_t count,
                                            const std::function<void(process_group&)>& body) {
  return in_processes(count, [&](process_group& own) { return message_of([&] { body(own); }); });
}

}  // namespace lockstep::test
