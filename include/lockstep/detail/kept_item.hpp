// One piece of registered state, with its type erased.
#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <type_traits>

#include <lockstep/node.hpp>
#include <lockstep/state_stream.hpp>
#include <lockstep/stream.hpp>

namespace lockstep::detail {

/// It has either `bytes`, or `save` and `load`.
struct kept_item {
  std::function<std::span<std::byte>()> bytes = {};
  std::function<void(std::size_t units)> resize = {};
  std::size_t unit = 1;

  std::function<void(state_writer&)> save = {};
  std::function<void(state_reader&)> load = {};

  std::string name = {};
};

template <class T>
inline constexpr bool is_device_buffer = false;
template <class T>
inline constexpr bool is_device_buffer<device_buffer<T>> = true;

template <class T, class Find>
kept_item item_on_device(const Find& find) {
  const auto save = [find](state_writer& out) {
    const device_buffer<T>& buffer = find();
    auto* const room = reinterpret_cast<T*>(out.extend(buffer.size() * sizeof(T)).data());
    stream queue(buffer.where());
    queue.copy(buffer, std::span(room, buffer.size()));
    queue.wait();
  };
  const auto load = [find](state_reader& in) {
    const device_buffer<T>& buffer = find();
    const auto* const saved = reinterpret_cast<const T*>(in.take(buffer.size() * sizeof(T)).data());
    stream queue(buffer.where());
    queue.copy(std::span(saved, buffer.size()), buffer);
    queue.wait();
  };
  return {.save = save, .load = load};
}

/// `find()` gives the object as it is at that moment.
template <class Find>
kept_item item_found_by(const Find& find) {
  using reference = std::invoke_result_t<const Find&>;
  using object = std::remove_cvref_t<reference>;
  if constexpr (is_device_buffer<object>) {
    return item_on_device<typename object::value_type>(find);
  } else if constexpr (std::derived_from<object, node>) {
    using value = std::remove_cvref_t<decltype(find().value())>;
    // The node's result is not itself const.
    return item_found_by(
        [handle = find()]() -> value& { return const_cast<value&>(handle.value()); });
  } else {
    static_assert(plain_range<reference> || !std::is_const_v<std::remove_reference_t<reference>>,
                  "a constant cannot be restored; see `depends_on`");
    kept_item item{.bytes = [find] { return writable_bytes_in(find()); }};
    if constexpr (plain_range<object> && resizable<object>) {
      item.resize = [find](std::size_t units) { find().resize(units); };
      item.unit = sizeof(std::ranges::range_value_t<object>);
    }
    return item;
  }
}

template <class T>
kept_item item_for(T&& object) {
  if constexpr (std::is_lvalue_reference_v<T>) {
    return item_found_by([address = std::addressof(object)]() -> T { return *address; });
  } else {
    static_assert(std::ranges::borrowed_range<T> || is_device_buffer<T>,
                  "a temporary cannot be kept, unless it is a span or a device buffer's slice");
    return item_found_by([object]() -> const T& { return object; });
  }
}

}  // namespace lockstep::detail
