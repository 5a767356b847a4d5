#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace lockstep::learn::detail {

/// XXH64 of a series of arrays, each seeded with the hash of those before it.
class digest {
 public:
  template <class Array>
  void add(const Array& array) {
    add_bytes(std::as_bytes(std::span(array)));
  }

  std::uint64_t value() const noexcept { return value_; }
  std::string hexadecimal() const;

 private:
  void add_bytes(std::span<const std::byte> bytes) noexcept;

  std::uint64_t value_ = 0;
};

}  // namespace lockstep::learn::detail
