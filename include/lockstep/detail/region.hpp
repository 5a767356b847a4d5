#pragma once

#include <cstddef>
#include <memory>

#include <lockstep/device.hpp>

namespace lockstep::detail {

struct allocation;

/// Some bytes of a device's memory or of the host's.
struct region {
  std::shared_ptr<const allocation> owner;  // null for the user's own memory
  std::byte* host = nullptr;                // null on a device
  std::size_t offset = 0;                   // on a device
  std::size_t bytes = 0;
  bool is_on_device = false;

  region part(std::size_t start, std::size_t length) const {
    if (is_on_device) return {owner, nullptr, offset + start, length, true};
    return {owner, host + start, 0, length, false};
  }

  /// Of a region that has an owner.
  const device& where() const noexcept;
};

region allocate_on_device(const device& where, std::size_t items, std::size_t item_bytes);
region allocate_pinned(const device& where, std::size_t items, std::size_t item_bytes);

/// Throws `error` unless the items lie within `whole`.
region checked_slice(const region& whole, std::size_t start, std::size_t items,
                     std::size_t item_bytes);

/// Throws `device_error` unless they are equally long and lie apart. One is on a device.
void check_copy(const region& from, const region& to);

}  // namespace lockstep::detail
