// Work that goes to the workers only when there is enough of it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <lockstep/range.hpp>
#include <lockstep/runtime.hpp>

namespace lockstep::detail::pregel {

/// How many tasks to make of `work`, if each should have at least `least_work`. No result depends
/// on this, so it may follow the workers.
inline std::size_t task_count(std::uint64_t work, std::uint64_t least_work, std::size_t most) {
  return std::clamp<std::uint64_t>(work / least_work, 1, most);
}

/// The indexes below `count` that fall to `task`.
inline range share_of(std::size_t count, std::size_t task, std::size_t tasks) {
  return {count * task / tasks, count * (task + 1) / tasks};
}

/// Calls `work(task)` for each task. A single task never enters the runtime, so a tiny superstep
/// neither wakes a worker nor crosses a barrier.
template <class Work>
void run_tasks(runtime& rt, std::size_t tasks, const Work& work) {
  if (tasks == 1) return work(std::size_t{0});
  rt.for_each(tasks, [&work](range one) { work(one.start()); }, {.grain = 1});
}

}  // namespace lockstep::detail::pregel
