#pragma once

namespace lockstep::detail {

/// Starts to fetch a cache line. With the builtin alone, GCC takes a function that only prefetches
/// for one without effect, and drops the calls to it.
inline void prefetch_line(const void* address) noexcept {
  asm volatile("");
  __builtin_prefetch(address);
}

}  // namespace lockstep::detail
