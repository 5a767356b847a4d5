#pragma once

namespace lockstep::detail {

/// With the builtin alone, GCC takes a function that only prefetches for one without effect, and
/// drops the calls to it.
inline void prefetch_to_read(const void* address) noexcept {
  asm volatile("");
  __builtin_prefetch(address);
}

/// Takes a cache line from the other cores ahead of a write. On x86 the builtin asks for a line
/// only to read it, unless the build targets a particular CPU.
[[gnu::always_inline]] inline void prefetch_to_write(const void* address) noexcept {
#if defined(__x86_64__)
  asm volatile("prefetchw (%0)" : : "r"(address));
#else
  __builtin_prefetch(address, 1);
#endif
}

}  // namespace lockstep::detail
