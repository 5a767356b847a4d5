// What a user's words stand for. CLI11's own conversions would take "-1" for a huge count, "010"
// for 8 and "nan" for a number.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep::cli {

/// Its message follows the name of a flag or setting: "takes a number, not 'x'".
class bad_word : public std::runtime_error {
 public:
  bad_word(std::string_view wanted, std::string_view word);
};

inline constexpr std::uint64_t any_count = std::numeric_limits<std::uint64_t>::max();
inline constexpr double any_number = std::numeric_limits<double>::max();

/// 1500000, 1_500_000, 1.5e6, 1500k or 1.5M.
std::uint64_t to_count(std::string_view word, std::uint64_t least = 0,
                       std::uint64_t most = any_count);

double to_number(std::string_view word, double least = -any_number, double most = any_number);

/// Layers' widths: "256,128", or "none".
std::vector<std::size_t> to_widths(std::string_view word);

template <class Choice>
Choice to_choice(std::string_view word, const std::map<std::string, Choice>& choices) {
  std::string known;
  for (const auto& [name, choice] : choices) {
    if (name == word) return choice;
    known += (known.empty() ? "one of '" : ", '") + name + "'";
  }
  throw bad_word(known, word);
}

}  // namespace lockstep::cli
