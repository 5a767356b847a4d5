#pragma once

#include <cstddef>
#include <utility>

namespace lockstep {
class layout;
}

namespace lockstep::detail {

/// Zeroed memory in a mapping of its own, of which no page has been touched yet.
class pages {
 public:
  pages() = default;

  /// For use by `workers`, with pages dealt over their NUMA nodes if `interleave` is set. Throws
  /// `error` if the system has no room.
  pages(std::size_t bytes, const layout& workers, bool interleave);

  pages(pages&& other) noexcept { swap(other); }
  pages& operator=(pages other) noexcept {
    swap(other);
    return *this;
  }
  ~pages();

  std::byte* data() const noexcept { return data_; }

  /// Makes the calling thread the first to touch these bytes. Their values stay zero.
  void touch(std::size_t start, std::size_t stop) const noexcept;

 private:
  void swap(pages& other) noexcept {
    std::swap(mapping_, other.mapping_);
    std::swap(mapped_bytes_, other.mapped_bytes_);
    std::swap(data_, other.data_);
  }

  void* mapping_ = nullptr;
  std::size_t mapped_bytes_ = 0;
  std::byte* data_ = nullptr;
};

}  // namespace lockstep::detail
