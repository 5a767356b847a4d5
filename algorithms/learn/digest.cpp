// Inlined, so that a user of the library links nothing more.
#define XXH_INLINE_ALL
#define XXH_NO_XXH3
#include <xxhash.h>

#include <lockstep/learn/detail/digest.hpp>

namespace lockstep::learn::detail {

std::string digest::hexadecimal() const {
  std::string digits;
  for (int shift = 60; shift >= 0; shift -= 4) digits += "0123456789abcdef"[value_ >> shift & 15];
  return digits;
}

void digest::add_bytes(std::span<const std::byte> bytes) noexcept {
  value_ = XXH64(bytes.data(), bytes.size(), value_);
}

}  // namespace lockstep::learn::detail
