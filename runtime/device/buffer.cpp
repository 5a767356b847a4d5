// Allocating and slicing buffers.

#include <algorithm>
#include <cstdint>
#include <string>

#include "device/handles.hpp"

namespace lockstep::detail {
namespace {

std::size_t bytes_for(const device& where, std::size_t items, std::size_t item_bytes) {
  if (items <= PTRDIFF_MAX / item_bytes) return items * item_bytes;
  device_access::of(where).fail(
      LOCKSTEP_OUT_OF_MEMORY,
      "allocate " + std::to_string(static_cast<std::ptrdiff_t>(items)) + " items",
      "no memory is that large");
}

}  // namespace

std::string describe_bytes(std::uint64_t bytes) {
  constexpr std::uint64_t mebibyte = 1 << 20;
  if (bytes < mebibyte) return std::to_string(bytes) + " bytes";
  const bool is_large = bytes >= 1024 * mebibyte;
  const std::uint64_t tenths = bytes / ((is_large ? 1024 : 1) * mebibyte / 10);
  return std::to_string(tenths / 10) + "." + std::to_string(tenths % 10) +
         (is_large ? " GiB" : " MiB");
}

const device& region::where() const noexcept { return owner->memory.where(); }

region allocate_on_device(const device& where, std::size_t items, std::size_t item_bytes) {
  const std::size_t bytes = bytes_for(where, items, item_bytes);
  auto owner = std::make_shared<allocation>(where);
  if (bytes > 0) {
    owner->memory.create(
        "allocate " + describe_bytes(bytes) + " of its " +
            describe_bytes(where.info().memory_bytes),
        [&](const auto& api, auto* open, auto** made) { return api.allocate(open, bytes, made); });
  }
  return {std::move(owner), nullptr, 0, bytes, true};
}

region allocate_pinned(const device& where, std::size_t items, std::size_t item_bytes) {
  const std::size_t bytes = bytes_for(where, items, item_bytes);
  auto owner = std::make_shared<allocation>(where);
  void* data = nullptr;
  if (bytes > 0) {
    owner->pinned.create("pin " + describe_bytes(bytes) + " of host memory",
                         [&](const auto& api, auto* open, auto** made) {
                           return api.allocate_pinned(open, bytes, made, &data);
                         });
  }
  return {std::move(owner), static_cast<std::byte*>(data), 0, bytes, false};
}

region checked_slice(const region& whole, std::size_t start, std::size_t items,
                     std::size_t item_bytes) {
  const std::size_t size = whole.bytes / item_bytes;
  if (start > size || items > size - start) {
    throw error("a buffer of " + std::to_string(size) + " items has no slice of " +
                std::to_string(static_cast<std::ptrdiff_t>(items)) + " from item " +
                std::to_string(static_cast<std::ptrdiff_t>(start)));
  }
  return whole.part(start * item_bytes, items * item_bytes);
}

bool overlap(const region& one, const region& other) noexcept {
  if (one.is_on_device != other.is_on_device) return false;
  if (one.is_on_device && one.owner != other.owner) return false;
  const auto start = [](const region& bytes) {
    return reinterpret_cast<std::uintptr_t>(bytes.host) + bytes.offset;
  };
  return std::max(start(one), start(other)) <
         std::min(start(one) + one.bytes, start(other) + other.bytes);
}

}  // namespace lockstep::detail
