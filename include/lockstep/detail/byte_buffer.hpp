#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <new>
#include <utility>

#include <lockstep/cache_line.hpp>

namespace lockstep::detail {

/// Growing bytes on cache lines of their own. Unlike a vector, it does not fill what it adds.
class byte_buffer {
 public:
  std::byte* data() const noexcept { return bytes_.get(); }
  std::size_t size() const noexcept { return size_; }
  void shrink_to(std::size_t size) noexcept { size_ = size; }
  void clear() noexcept { size_ = 0; }

  /// Adds so many bytes, and returns the first.
  std::byte* extend(std::size_t count) {
    if (count > capacity_ - size_) [[unlikely]] {
      grow(count);
    }
    return data() + std::exchange(size_, size_ + count);
  }

  /// As scratch memory: the contents are kept only if there were enough bytes already, and then
  /// nothing is written, so that other cores keep their copy of the pointer.
  std::byte* at_least(std::size_t count) {
    if (count > size_) [[unlikely]] {
      clear();
      extend(count);
    }
    return data();
  }

 private:
  static constexpr std::align_val_t alignment{line_pair};
  struct release {
    void operator()(std::byte* bytes) const noexcept { ::operator delete(bytes, alignment); }
  };

  [[gnu::noinline]] void grow(std::size_t count) {
    if (count > PTRDIFF_MAX / 2) throw std::bad_alloc();
    const std::size_t capacity =
        (std::max(2 * capacity_, size_ + count) + line_pair - 1) & ~(line_pair - 1);
    decltype(bytes_) larger(static_cast<std::byte*>(::operator new(capacity, alignment)));
    std::copy_n(data(), size_, larger.get());
    bytes_ = std::move(larger);
    capacity_ = capacity;
  }

  std::unique_ptr<std::byte, release> bytes_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace lockstep::detail
