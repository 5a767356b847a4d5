#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>

#include <lockstep/detail/range_concepts.hpp>
#include <lockstep/detail/region.hpp>
#include <lockstep/device.hpp>

namespace lockstep {
namespace detail {

// Moving one copies it, so that a handle is never empty.
template <class T>
class buffer_handle {
  static_assert(std::is_trivially_copyable_v<T>, "devices take only plain data");

 public:
  using value_type = T;

  buffer_handle(const buffer_handle&) = default;
  buffer_handle& operator=(const buffer_handle&) = default;

  std::size_t size() const noexcept { return bytes_.bytes / sizeof(T); }
  const device& where() const noexcept { return bytes_.where(); }

  friend const region& bytes_of(const buffer_handle& buffer) noexcept { return buffer.bytes_; }

 protected:
  explicit buffer_handle(region bytes) noexcept : bytes_(std::move(bytes)) {}
  ~buffer_handle() = default;

  region bytes_;
};

}  // namespace detail

/// A shared handle to uninitialised items in a device's memory. They are freed when the last handle
/// has gone and no queued work needs them. `size()` is their number, and `where()` the device.
template <class T>
class device_buffer : public detail::buffer_handle<T> {
 public:
  /// Throws `device_error` if the memory cannot be had.
  device_buffer(const device& where, std::size_t items)
      : device_buffer(detail::allocate_on_device(where, items, sizeof(T))) {}

  /// A handle to some of the same items. Throws `error` if they are not all there.
  device_buffer slice(std::size_t start, std::size_t items) const {
    return device_buffer(detail::checked_slice(this->bytes_, start, items, sizeof(T)));
  }

 private:
  explicit device_buffer(detail::region bytes) : detail::buffer_handle<T>(std::move(bytes)) {}
};

/// The same for host memory that the device's copies reach directly, and so at full speed and
/// while the host goes on. It is a contiguous range.
template <class T>
class pinned_buffer : public detail::buffer_handle<T> {
 public:
  pinned_buffer(const device& where, std::size_t items)
      : pinned_buffer(detail::allocate_pinned(where, items, sizeof(T))) {}

  pinned_buffer slice(std::size_t start, std::size_t items) const {
    return pinned_buffer(detail::checked_slice(this->bytes_, start, items, sizeof(T)));
  }

  T* data() const noexcept { return reinterpret_cast<T*>(this->bytes_.host); }
  T* begin() const noexcept { return data(); }
  T* end() const noexcept { return data() + this->size(); }
  T& operator[](std::size_t index) const noexcept { return data()[index]; }

 private:
  explicit pinned_buffer(detail::region bytes) : detail::buffer_handle<T>(std::move(bytes)) {}
};

namespace detail {

template <class Buffer>
using item_in =
    typename std::conditional_t<std::is_array_v<std::remove_cvref_t<Buffer>>,
                                std::span<std::remove_extent_t<std::remove_cvref_t<Buffer>>>,
                                std::remove_cvref_t<Buffer>>::value_type;

template <class Buffer>
concept on_device = std::same_as<std::remove_cvref_t<Buffer>, device_buffer<item_in<Buffer>>>;

template <class Buffer>
concept shared_buffer =
    std::derived_from<std::remove_cvref_t<Buffer>, buffer_handle<item_in<Buffer>>>;

template <class Buffer>
concept on_host = std::ranges::contiguous_range<Buffer> && std::ranges::sized_range<Buffer> &&
                  std::is_trivially_copyable_v<item_in<Buffer>>;

template <class Buffer>
concept readable = on_device<Buffer> || on_host<Buffer>;

template <class Buffer>
concept outlives_call = shared_buffer<Buffer> || std::ranges::borrowed_range<Buffer>;

template <class Buffer>
concept writable =
    on_device<Buffer> ||
    (on_host<Buffer> && outlives_call<Buffer> &&
     !std::is_const_v<std::remove_reference_t<std::ranges::range_reference_t<Buffer>>>);

template <class Out, class In>
concept writable_from = readable<In> && writable<Out> && std::same_as<item_in<In>, item_in<Out>>;

template <class From, class To>
concept copyable_between = writable_from<To, From> && (on_device<From> || on_device<To>);

template <class Buffer>
region region_of(Buffer& buffer) {
  if constexpr (shared_buffer<Buffer>) {
    return bytes_of(buffer);
  } else {
    auto* const first = const_cast<item_in<Buffer>*>(std::ranges::data(buffer));
    return {nullptr, reinterpret_cast<std::byte*>(first), 0,
            std::ranges::size(buffer) * sizeof(*first), false};
  }
}

}  // namespace detail
}  // namespace lockstep
