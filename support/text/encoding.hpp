#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

namespace lockstep::support {

/// In this order, so that the greatest of several texts' is that of all of them together.
enum class encoding : std::uint8_t { ascii, utf8, other };

inline encoding encoding_of(std::string_view text) noexcept {
  constexpr char32_t least_of_length[] = {0, 0, 0x80, 0x800, 0x10000};
  encoding found = encoding::ascii;
  for (std::size_t at = 0; at < text.size();) {
    const auto lead = static_cast<unsigned char>(text[at]);
    const auto length = static_cast<std::size_t>(std::countl_one(lead));
    if (length == 0) {
      ++at;
      continue;
    }
    if (length == 1 || length > 4 || length > text.size() - at) return encoding::other;
    char32_t code = lead & (0x7fU >> length);
    for (const char next : text.substr(at + 1, length - 1)) {
      if ((next & 0xc0) != 0x80) return encoding::other;
      code = code << 6 | static_cast<char32_t>(next & 0x3f);
    }
    const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    if (code < least_of_length[length] || code > 0x10ffff || is_surrogate) return encoding::other;
    found = encoding::utf8;
    at += length;
  }
  return found;
}

}  // namespace lockstep::support
