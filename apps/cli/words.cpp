#include "words.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include <fmt/core.h>

#include "terminal.hpp"

namespace lockstep::cli {
namespace {

template <class Number>
std::optional<Number> read_all(std::string_view word) {
  Number value = 0;
  const auto [stop, failure] = std::from_chars(word.begin(), word.end(), value);
  if (failure != std::errc() || stop != word.end()) return std::nullopt;
  return value;
}

std::optional<std::uint64_t> read_count(std::string word) {
  std::erase(word, '_');
  if (word.ends_with('k') || word.ends_with('K')) word.replace(word.size() - 1, 1, "e3");
  if (word.ends_with('M')) word.replace(word.size() - 1, 1, "e6");
  // Without an exponent, "10.000" might mean ten thousand.
  if (word.find_first_of("eE") == std::string::npos) return read_all<std::uint64_t>(word);

  const double value = read_all<double>(word).value_or(-1);
  const bool is_exact = value >= 0 && value <= 0x1p53 && value == std::floor(value);
  if (!is_exact) return std::nullopt;
  return static_cast<std::uint64_t>(value);
}

template <class Number>
std::string bounds(Number least, Number most) {
  if (most != std::numeric_limits<Number>::max()) return fmt::format(" from {} to {}", least, most);
  if (least == std::numeric_limits<Number>::lowest()) return "";
  return fmt::format(" of at least {}", least);
}

}  // namespace

bad_word::bad_word(std::string_view wanted, std::string_view word)
    : std::runtime_error(fmt::format("takes {}, not '{}'", wanted, printable(word.substr(0, 80)))) {
}

std::uint64_t to_count(std::string_view word, std::uint64_t least, std::uint64_t most) {
  const auto count = read_count(std::string(word));
  if (count && *count >= least && *count <= most) return *count;
  throw bad_word("a whole number" + bounds(least, most), word);
}

double to_number(std::string_view word, double least, double most) {
  const auto number = read_all<double>(word);
  if (number && *number >= least && *number <= most) return *number;
  throw bad_word("a number" + bounds(least, most), word);
}

std::vector<std::size_t> to_widths(std::string_view word) {
  std::vector<std::size_t> widths;
  if (word == "none") return widths;
  for (std::size_t start = 0, stop = 0; start <= word.size(); start = stop + 1) {
    stop = std::min(word.find(',', start), word.size());
    const auto width = read_count(std::string(word.substr(start, stop - start)));
    if (!width) throw bad_word("widths with commas between, such as 64,64, or 'none'", word);
    widths.push_back(*width);
  }
  return widths;
}

}  // namespace lockstep::cli
