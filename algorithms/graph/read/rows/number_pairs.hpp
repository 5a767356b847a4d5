#pragma once

// The kernel that reads nearly every line of a large file: two numbers, then perhaps a weight or a
// time. It takes a line only if `block_parser` would read it the same way without complaint, and
// stops at any other.

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <lockstep/graph/csr_graph.hpp>

#include "../fields.hpp"
#include "input/text/text_blocks.hpp"

namespace lockstep::graph::readers {

struct pair_rules {
  /// A letter that starts each line, or 0.
  char tag;
  /// Either may stand between two columns.
  char gap;
  char other_gap;
  std::size_t further_columns;
  /// Which of the further columns is the weight, from 0.
  std::size_t weight_at;
  char decimal_mark;
  bool negative_weights;
  /// A number `x` is stored as `x - lowest`, which must be below `count`.
  std::uint64_t lowest;
  std::uint64_t count;
};

namespace number_pairs {

static_assert(std::endian::native == std::endian::little, "digits are read as little-endian words");

constexpr std::uint64_t every_byte = 0x0101010101010101;
constexpr std::uint64_t no_number = ~std::uint64_t{0};

/// Up to eight digits, read at once.
class digit_run {
 public:
  explicit digit_run(const char* text) {
    std::memcpy(&word_, text, sizeof word_);
    word_ ^= '0' * every_byte;
    // A byte's top bit is set if it is above 9. A carry only spoils bytes after the first such.
    const std::uint64_t not_digits = ((word_ + 0x76 * every_byte) | word_) & 0x80 * every_byte;
    length_ = static_cast<unsigned>(std::countr_zero(not_digits)) / 8;
  }

  unsigned length() const { return length_; }
  bool has_leading_zero() const { return (word_ & 0xff) < (length_ > 1 ? 1U : 0U); }

  /// Requires a digit. Neighbouring digits join into pairs, then fours, then all eight.
  std::uint64_t value() const {
    std::uint64_t value = word_ << (64 - 8 * length_);
    value = (value * (10 << 8 | 1)) >> 8 & 0x00ff00ff00ff00ff;
    value = (value * (100 << 16 | 1)) >> 16 & 0x0000ffff0000ffff;
    return (value * (std::uint64_t{10000} << 32 | 1)) >> 32;
  }

 private:
  std::uint64_t word_ = 0;
  unsigned length_;
};

/// Reads up to ten digits. "007" is a name rather than a number.
inline std::uint64_t take_number(const char*& text) {
  const digit_run digits(text);
  if (digits.length() == 0 || digits.has_leading_zero()) return no_number;
  std::uint64_t value = digits.value();
  text += digits.length();
  if (digits.length() == 8) [[unlikely]] {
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

/// Reads a finite number. With up to 15 digits, both the digits and the power of ten are exact as
/// doubles, so one division rounds correctly (Clinger, "How to read floating point numbers
/// accurately", 1990).
inline bool take_weight(const char*& text, const pair_rules& rules, double& weight) {
  static constexpr std::array<double, 9> scale = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8};
  if (const digit_run whole(text); whole.length() > 0 && whole.length() < 8) {
    const char* at = text + whole.length();
    weight = static_cast<std::int32_t>(whole.value());
    if (*at == rules.decimal_mark && is_digit(at[1])) {
      const digit_run fraction(at + 1);
      const double unit = scale[fraction.length()];
      weight = (weight * unit + static_cast<std::int32_t>(fraction.value())) / unit;
      at += 1 + fraction.length();
    }
    if (!is_digit(*at) && *at != 'e' && *at != 'E') {
      text = at;
      return true;
    }
  }
  const bool negative = *text == '-';
  if (rules.decimal_mark != '.' || (negative && !rules.negative_weights)) return false;
  const auto [stop, failure] = std::from_chars(text, text + text_blocks::padding, weight);
  text = stop;
  return failure == std::errc() && std::isfinite(weight);
}

}  // namespace number_pairs

/// Parses lines from a block's `text` into `out` and `weights`, until `out_end` or a line that is
/// not plain. Returns the end of the edges, and moves `text` past their lines.
template <bool Weighted>
edge* parse_number_pairs(const char*& text, edge* out, const edge* out_end, double* weights,
                         const pair_rules rules) {
  using namespace number_pairs;
  constexpr std::ptrdiff_t longest_plain_line = 256;
  const auto is_gap = [&](char c) { return c == rules.gap || c == rules.other_gap; };

  const char* line = text;
  for (; out != out_end; ++out) {
    const char* at = line;
    if (rules.tag != 0) {
      if (at[0] != rules.tag || !is_gap(at[1])) break;
      at += 2;
    }
    const std::uint64_t from = take_number(at) - rules.lowest;
    if (from >= rules.count || !is_gap(*at)) break;
    ++at;
    const std::uint64_t to = take_number(at) - rules.lowest;
    if (to >= rules.count) break;

    if (*at != '\n' || rules.further_columns != 0) {
      std::size_t column = 0;
      for (; column < rules.further_columns && is_gap(*at); ++column) {
        for (++at; *at == ' ';) ++at;
        const bool is_weight = Weighted && column == rules.weight_at;
        if (!(is_weight ? take_weight(at, rules, *weights) : skip_value(at))) break;
      }
      while (*at == ' ') ++at;
      if (column < rules.further_columns) break;
      if ((*at != '\n' && *at != '\r') || at - line > longest_plain_line) break;
      if (at[0] == '\r' && at[1] == '\n') ++at;
    }
    *out = {static_cast<vertex>(from), static_cast<vertex>(to)};
    if constexpr (Weighted) ++weights;
    line = at + 1;
  }
  text = line;
  return out;
}

}  // namespace lockstep::graph::readers
