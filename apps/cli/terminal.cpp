#include "terminal.hpp"

#include <algorithm>
#include <cstdio>

#include <fmt/core.h>
#include <unistd.h>

namespace lockstep::cli {
namespace {

/// Unlike `fmt::print`, this does not throw when there is nowhere to write.
void to_standard_error(const std::string& text) { std::fputs(text.c_str(), stderr); }

void erase_progress() {
  if (isatty(STDERR_FILENO) != 0) std::fputs("\r\x1b[K", stderr);
}

}  // namespace

void complain(std::string_view message) {
  erase_progress();
  to_standard_error(fmt::format("lockstep: {}\n", message));
}

void warn(std::string_view message) { complain(fmt::format("warning: {}", message)); }

progress_note::progress_note(std::string_view activity) {
  if (isatty(STDERR_FILENO) != 0) to_standard_error(fmt::format("{}...", activity));
}

progress_note::~progress_note() { erase_progress(); }

std::string counted(std::uint64_t count, std::string_view one, std::string_view many) {
  std::string digits = std::to_string(count);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return fmt::format("{} {}", digits, count == 1 ? one : many);
}

std::string number_list(std::string_view noun, std::vector<std::size_t> numbers) {
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());

  std::string text = fmt::format("{}{} ", noun, numbers.size() == 1 ? "" : "s");
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    text += fmt::format("{}{}", first == 0 ? "" : ",", numbers[first]);
    if (last > first) text += fmt::format("-{}", numbers[last]);
  }
  return text;
}

std::string duration(double seconds) {
  if (seconds >= 1) return fmt::format("{:.2f} s", seconds);
  return fmt::format("{:.{}f} ms", seconds * 1e3, seconds < 0.01 ? 2 : 0);
}

}  // namespace lockstep::cli
