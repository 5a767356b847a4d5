// For state that is not one run of plain bytes: its owner writes it out, and reads it back in the
// same order.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

#include <lockstep/detail/byte_buffer.hpp>
#include <lockstep/detail/collective_call.hpp>
#include <lockstep/detail/range_concepts.hpp>

namespace lockstep {
namespace detail {

template <class T>
concept plain_value = plain_data<T> && !std::is_pointer_v<T> && !std::ranges::borrowed_range<T>;

template <class T>
concept plain_range = std::ranges::contiguous_range<T> && std::ranges::sized_range<T> &&
                      plain_value<std::ranges::range_value_t<T>>;

template <class T>
concept resizable = requires(T& items) { items.resize(std::size_t{0}); };

/// The items of a range, or else the object itself.
template <class T>
auto bytes_in(T& object) noexcept {
  static_assert(plain_range<T> || plain_value<std::remove_const_t<T>>,
                "this is neither plain data nor a contiguous range of it; save and load its parts");
  if constexpr (plain_range<T>) {
    return std::as_bytes(std::span(std::ranges::data(object), std::ranges::size(object)));
  } else {
    return std::as_bytes(std::span<T>(&object, 1));
  }
}

template <class T>
std::span<std::byte> writable_bytes_in(T& object) noexcept {
  if constexpr (plain_range<T>) {
    return std::as_writable_bytes(std::span(std::ranges::data(object), std::ranges::size(object)));
  } else {
    return {const_cast<std::byte*>(bytes_in(object).data()), sizeof(T)};
  }
}

}  // namespace detail

/// What a save function writes to: growing bytes, which start on a cache line. One thread uses it
/// at a time.
class state_writer {
 public:
  /// A trivially copyable value, or a contiguous range of them and its length.
  template <class T>
  void put(const T& object) {
    if constexpr (detail::plain_range<const T>) put(std::uint64_t{std::ranges::size(object)});
    const auto bytes = detail::bytes_in(object);
    std::ranges::copy(bytes, extend(bytes.size()).begin());
  }

  /// Room for so many bytes, to be filled before the next call.
  std::span<std::byte> extend(std::size_t count) { return {bytes_.extend(count), count}; }

  std::span<const std::byte> bytes() const noexcept { return {bytes_.data(), bytes_.size()}; }

  /// Keeps the memory.
  void clear() noexcept { bytes_.clear(); }

 private:
  detail::byte_buffer bytes_;
};

/// What a load function reads from. Throws `checkpoint_error` where the bytes do not fit what is
/// asked for. They and the name must outlive it.
class state_reader {
 public:
  state_reader(std::string_view name, std::span<const std::byte> bytes) noexcept
      : name_(name), rest_(bytes) {}

  /// What `put` wrote. A range is resized if it can be, and must otherwise have the same length.
  template <class T>
  void get(T&& object) {
    static_assert(!std::is_const_v<std::remove_reference_t<T>>, "this cannot be written to");
    if constexpr (detail::plain_range<T>) {
      const auto length = get<std::uint64_t>();
      if (length > rest_.size() / sizeof(std::ranges::range_value_t<T>)) refuse("ends too soon");
      if constexpr (detail::resizable<T>) object.resize(length);
      if (length != std::ranges::size(object)) refuse("has an array of another length");
    }
    const auto bytes = detail::writable_bytes_in(object);
    std::ranges::copy(take(bytes.size()), bytes.begin());
  }

  template <class T>
  T get() {
    T object{};
    get(object);
    return object;
  }

  /// What `extend` made room for.
  std::span<const std::byte> take(std::size_t count);

  bool is_at_end() const noexcept { return rest_.empty(); }

  /// For a value that makes no sense. `why` follows the state's name: "has too many rows".
  [[noreturn]] void refuse(std::string_view why) const;

 private:
  std::string_view name_;
  std::span<const std::byte> rest_;
};

}  // namespace lockstep
