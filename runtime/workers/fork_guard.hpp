#pragma once

#include <cstdint>

namespace lockstep::detail {

/// Notices that the process has forked since its construction, without a system call.
class fork_guard {
 public:
  fork_guard();
  bool is_in_child() const noexcept;

 private:
  std::uint64_t generation_;
};

}  // namespace lockstep::detail
