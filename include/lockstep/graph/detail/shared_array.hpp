#pragma once

#include <memory>
#include <span>
#include <type_traits>
#include <utility>

namespace lockstep::detail {

/// A read-only array that shares in the ownership of its memory, be that a container or a mapped
/// file. Copies are cheap.
template <class T>
class shared_array : public std::span<const T> {
 public:
  shared_array() = default;

  /// `items` must stay valid for as long as `owner` lives.
  shared_array(std::span<const T> items, std::shared_ptr<const void> owner) noexcept
      : std::span<const T>(items), owner_(std::move(owner)) {}

  /// Takes over a `numa_array`, a vector or a string.
  template <class Container>
    requires(std::is_same_v<typename Container::value_type, T> &&
             !std::is_base_of_v<std::span<const T>, Container>)
  static shared_array adopt(Container items) {
    const auto owner = std::make_shared<const Container>(std::move(items));
    return {{owner->data(), owner->size()}, owner};
  }

 private:
  std::shared_ptr<const void> owner_;
};

}  // namespace lockstep::detail
