#pragma once

// The kernel that reads nearly every line of a large file: two numbers, then perhaps a weight or a
// time. It takes a line only if `block_parser` would read it the same way without complaint, and
// stops at any other.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <lockstep/graph/csr_graph.hpp>

namespace lockstep::graph {

struct pair_rules {
  /// Either may stand between two columns.
  char gap;
  char other_gap;
  std::size_t further_columns;
  /// A number `x` is stored as `x - lowest`, which must be below `count`.
  std::uint64_t lowest;
  std::uint64_t count;
};

namespace number_pairs {

static_assert(std::endian::native == std::endian::little, "digits are read as little-endian words");

constexpr std::uint64_t every_byte = 0x0101010101010101;
constexpr std::uint64_t no_number = ~std::uint64_t{0};

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Reads up to ten digits, the first eight at once. "007" is a name rather than a number.
inline std::uint64_t take_number(const char*& text) {
  std::uint64_t word = 0;
  std::memcpy(&word, text, sizeof word);
  word ^= '0' * every_byte;
  // A byte's top bit is set if it is above 9. A carry only spoils bytes after the first such.
  const std::uint64_t not_digits = ((word + 0x76 * every_byte) | word) & 0x80 * every_byte;
  const auto digits = static_cast<unsigned>(std::countr_zero(not_digits)) / 8;
  if (digits == 0 || (word & 0xff) < (digits > 1 ? 1U : 0U)) return no_number;

  // Neighbouring digits join into pairs, then fours, then all eight.
  std::uint64_t value = word << (64 - 8 * digits);
  value = (value * (10 << 8 | 1)) >> 8 & 0x00ff00ff00ff00ff;
  value = (value * (100 << 16 | 1)) >> 16 & 0x0000ffff0000ffff;
  value = (value * (std::uint64_t{10000} << 32 | 1)) >> 32;
  text += digits;
  if (digits == 8) [[unlikely]] {
    for (int more = 0; more < 2 && is_digit(*text); ++more) {
      value = value * 10 + static_cast<unsigned>(*text++ - '0');
    }
  }
  return value;
}

/// Steps over a column such as "-1.5e-3". Returns false if it is anything else.
inline bool skip_value(const char*& text) {
  const auto skip_digits = [&] {
    const char* const start = text;
    while (is_digit(*text)) ++text;
    return text != start;
  };
  text += *text == '-' ? 1 : 0;
  bool has_digits = skip_digits();
  if (*text == '.') {
    ++text;
    has_digits = skip_digits() || has_digits;
  }
  if (*text != 'e' && *text != 'E') return has_digits;
  text += text[1] == '-' || text[1] == '+' ? 2 : 1;
  return has_digits && skip_digits();
}

}  // namespace number_pairs

/// Parses lines from `text` into `out`, until `out_end` or a line that is not plain. Returns the
/// end of the edges, and moves `text` past their lines. The text must end in eight zero bytes.
inline edge* parse_number_pairs(const char*& text, edge* out, const edge* out_end,
                                const pair_rules rules) {
  using namespace number_pairs;
  constexpr std::ptrdiff_t longest_plain_line = 256;
  const auto is_gap = [&](char c) { return c == rules.gap || c == rules.other_gap; };

  const char* line = text;
  for (; out != out_end; ++out) {
    const char* at = line;
    const std::uint64_t from = take_number(at) - rules.lowest;
    if (from >= rules.count || !is_gap(*at)) break;
    ++at;
    const std::uint64_t to = take_number(at) - rules.lowest;
    if (to >= rules.count) break;

    if (*at != '\n' || rules.further_columns != 0) {
      std::size_t missing = rules.further_columns;
      for (; missing > 0 && is_gap(*at); --missing) {
        for (++at; *at == ' ';) ++at;
        if (!skip_value(at)) break;
      }
      while (*at == ' ') ++at;
      if (missing > 0 || (*at != '\n' && *at != '\r') || at - line > longest_plain_line) break;
      if (at[0] == '\r' && at[1] == '\n') ++at;
    }
    *out = {static_cast<vertex>(from), static_cast<vertex>(to)};
    line = at + 1;
  }
  text = line;
  return out;
}

}  // namespace lockstep::graph
