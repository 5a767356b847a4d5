#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>

#include <lockstep/chunking.hpp>
#include <lockstep/detail/pages.hpp>
#include <lockstep/error.hpp>
#include <lockstep/runtime.hpp>

namespace lockstep {

/// Which NUMA node holds each page of an array.
enum class page_placement {
  by_owner,     ///< That of the worker whose chunks of a loop cover it. For streaming through.
  interleaved,  ///< Each of the workers' nodes in turn. For random access from everywhere.
  on_demand,    ///< That of whoever writes it first. Until then it takes no memory.
};

struct array_options {
  /// As given to the loops over this array.
  chunking chunks = {};
  page_placement pages = page_placement::by_owner;
};

/// A fixed-size array whose pages lie near the workers that use them. Every byte starts as zero,
/// and no constructor runs. From 2 MiB a NUMA node it asks for huge pages. It may outlive its
/// runtime. Threads may share it as they may a `std::vector`, and no index is checked.
template <class T>
class numa_array {
  static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= line_pair,
                "a numa_array holds plain data");

 public:
  using value_type = T;

  numa_array() = default;

  /// Throws `error` if the memory cannot be had.
  numa_array(runtime& rt, std::size_t size, const array_options& options = {})
      : pages_(bytes_for(size), rt.layout(), options.pages == page_placement::interleaved),
        size_(size) {
    if (size == 0 || options.pages == page_placement::on_demand) return;
    detail::runtime_access::at_home(rt, size, options.chunks, [this](range own) {
      pages_.touch(own.start() * sizeof(T), own.stop() * sizeof(T));
    });
  }

  numa_array(numa_array&& other) noexcept
      : pages_(std::move(other.pages_)), size_(std::exchange(other.size_, 0)) {}
  numa_array& operator=(numa_array&& other) noexcept {
    pages_ = std::move(other.pages_);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }

  std::size_t size() const noexcept { return size_; }
  bool empty() const noexcept { return size_ == 0; }

  T* data() noexcept { return reinterpret_cast<T*>(pages_.data()); }
  const T* data() const noexcept { return reinterpret_cast<const T*>(pages_.data()); }

  T& operator[](std::size_t index) noexcept { return data()[index]; }
  const T& operator[](std::size_t index) const noexcept { return data()[index]; }

  T* begin() noexcept { return data(); }
  T* end() noexcept { return data() + size_; }
  const T* begin() const noexcept { return data(); }
  const T* end() const noexcept { return data() + size_; }

 private:
  static std::size_t bytes_for(std::size_t size) {
    if (detail::checked_extent(size) > PTRDIFF_MAX / sizeof(T)) {
      throw error("an array of " + std::to_string(size) + " elements is larger than any memory");
    }
    return size * sizeof(T);
  }

  detail::pages pages_;
  std::size_t size_ = 0;
};

}  // namespace lockstep
