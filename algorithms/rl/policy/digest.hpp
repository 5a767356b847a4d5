#pragma once

#include <cstdint>
#include <span>
#include <string>

// Inlined, so that a user of the library links nothing more.
#define XXH_INLINE_ALL
#define XXH_NO_XXH3
#include <xxhash.h>

namespace lockstep::rl {

/// XXH64 of a series of arrays, each seeded with the hash of those before it.
class digest {
 public:
  template <class Array>
  void add(const Array& array) {
    const auto bytes = std::as_bytes(std::span(array));
    value_ = XXH64(bytes.data(), bytes.size(), value_);
  }

  std::string hexadecimal() const {
    std::string digits;
    for (int shift = 60; shift >= 0; shift -= 4) digits += "0123456789abcdef"[value_ >> shift & 15];
    return digits;
  }

 private:
  std::uint64_t value_ = 0;
};

}  // namespace lockstep::rl
