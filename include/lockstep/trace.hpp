#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace lockstep {

struct trace_options {
  /// About how many slices the timeline keeps: the first half and the latest. Totals count every
  /// step whatever this is. Each takes about 50 bytes of memory and 130 in the file.
  std::size_t slices = 65536;
};

/// Records every runtime and barrier of the process while it lives, as `LOCKSTEP_TRACE=FILE` does
/// for a whole program. Any thread may start or finish one, also while work is under way.
class trace {
 public:
  /// Throws `error` if the file cannot be written, or if another `trace` is recording. A trace that
  /// `LOCKSTEP_TRACE` began is finished first.
  explicit trace(const std::string& file, const trace_options& options = {});

  /// Finishes, and reports a failure to write on standard error.
  ~trace();
  trace(const trace&) = delete;
  trace& operator=(const trace&) = delete;

  /// Stops recording and writes the file, whole or not at all. Throws `error` if it cannot. A
  /// second call does nothing, nor does one in a forked child.
  void finish();

 private:
  std::uint64_t serial_;
};

}  // namespace lockstep
