#pragma once

#include <cstddef>
#include <new>
#include <vector>

#include <lockstep/cache_line.hpp>

namespace lockstep::learn::detail {

/// Gives out whole lines, so that no vector load straddles two and no other thread's data shares
/// one.
template <class T>
struct line_allocator {
  using value_type = T;

  line_allocator() = default;
  template <class Other>
  line_allocator(const line_allocator<Other>& /*other*/) noexcept {}

  T* allocate(std::size_t count) {
    const std::size_t bytes = (count * sizeof(T) + line_pair - 1) / line_pair * line_pair;
    return static_cast<T*>(::operator new(bytes, std::align_val_t{line_pair}));
  }
  void deallocate(T* items, std::size_t /*count*/) noexcept {
    ::operator delete(items, std::align_val_t{line_pair});
  }

  bool operator==(const line_allocator&) const = default;
};

using line_vector = std::vector<float, line_allocator<float>>;

}  // namespace lockstep::learn::detail
