#pragma once

#include <cstddef>
#include <memory>
#include <new>

#include <hwloc.h>

namespace lockstep::detail {

/// An hwloc bitmap that frees itself. It has no size limit, unlike `cpu_set_t`.
class cpu_set {
 public:
  cpu_set() : bits_(hwloc_bitmap_alloc()) {
    if (!bits_) throw std::bad_alloc();
  }

  void add(unsigned id) {
    if (hwloc_bitmap_set(get(), id) != 0) throw std::bad_alloc();
  }
  void add(const cpu_set& other) {
    if (hwloc_bitmap_or(get(), get(), other.get()) != 0) throw std::bad_alloc();
  }

  bool contains(unsigned id) const noexcept { return hwloc_bitmap_isset(get(), id) != 0; }
  std::size_t size() const noexcept { return static_cast<std::size_t>(hwloc_bitmap_weight(get())); }
  hwloc_bitmap_t get() const noexcept { return bits_.get(); }

 private:
  struct release {
    void operator()(hwloc_bitmap_t bits) const noexcept { hwloc_bitmap_free(bits); }
  };
  std::unique_ptr<hwloc_bitmap_s, release> bits_;
};

}  // namespace lockstep::detail
