// Work on a runtime, done for a Python thread. The work gets a thread of its own. The caller waits
// without the GIL, runs whatever Python code the work asks for, and looks for signals. So no Python
// thread is ever pinned, and no worker or fiber ever runs Python.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include <lockstep/function_ref.hpp>
#include <lockstep/runtime.hpp>

namespace lockstep::python {

class computation {
 public:
  /// Nobody else uses it while the work lasts.
  virtual runtime& rt() = 0;

  /// Any thread may call it. Has the caller run `code` with the GIL, and waits for that. An
  /// exception there cancels the work and comes out of `compute`; here it shows as `cancelled`.
  virtual void in_python(function_ref<void()> code) = 0;

 protected:
  ~computation() = default;
};

void run_computation(std::size_t workers, std::function<void(computation&)> work);

/// Returns what `work(computation&)` does. Call it with the GIL. Zero workers means the default.
///
/// Work that is cancelled but does not end, as in a read from a pipe, is left behind. So `work`
/// must capture by value, and may touch Python objects only within `in_python`.
template <class Work>
auto compute(std::size_t workers, Work work) {
  const auto result = std::make_shared<std::optional<std::invoke_result_t<Work&, computation&>>>();
  run_computation(
      workers, [result, work = std::move(work)](computation& job) { result->emplace(work(job)); });
  return std::move(**result);  // NOLINT(bugprone-unchecked-optional-access): or else it threw
}

}  // namespace lockstep::python
