#pragma once

#include <cstddef>
#include <new>
#include <vector>

namespace lockstep::learn::detail {

template <class T>
struct line_allocator {
  using value_type = T;
  static constexpr std::align_val_t line{64};

  line_allocator() = default;
  template <class U>
  explicit line_allocator(const line_allocator<U>&) noexcept {}

  T* allocate(std::size_t count) { return static_cast<T*>(operator new(count * sizeof(T), line)); }
  void deallocate(T* memory, std::size_t) noexcept { operator delete(memory, line); }

  friend bool operator==(line_allocator, line_allocator) = default;
};

/// Floats that start a cache line, so that no vector of them straddles two.
using line_vector = std::vector<float, line_allocator<float>>;

}  // namespace lockstep::learn::detail
