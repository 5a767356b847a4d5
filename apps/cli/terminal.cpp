#include "terminal.hpp"

#include <algorithm>
#include <cstdio>

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <sys/ioctl.h>
#include <unistd.h>

namespace lockstep::cli {
namespace {

/// Unlike `fmt::print`, this does not throw when there is nowhere to write.
void to_standard_error(const std::string& text) { std::fputs(text.c_str(), stderr); }

void erase_progress() {
  if (isatty(STDERR_FILENO) != 0) std::fputs("\r\x1b[K", stderr);
}

/// The length of a C1 control, which a terminal obeys, or of a character that breaks or reorders
/// the rest of the line. Zero for anything else.
std::size_t wide_control_at(std::string_view utf8) {
  const auto is_within = [&](std::string_view first, std::string_view last) {
    return utf8.substr(0, first.size()) >= first && utf8.substr(0, last.size()) <= last;
  };
  if (is_within("\xC2\x80", "\xC2\x9F")) return 2;
  const bool reorders =
      is_within("\xE2\x80\xA8", "\xE2\x80\xAE") || is_within("\xE2\x81\xA6", "\xE2\x81\xA9");
  return reorders ? 3 : 0;
}

}  // namespace

void complain(std::string_view message) {
  erase_progress();
  to_standard_error(fmt::format("lockstep: {}\n", message));
}

void warn(std::string_view message) { complain(fmt::format("warning: {}", message)); }

progress_note::progress_note(std::string_view activity) : is_seen_(isatty(STDERR_FILENO) != 0) {
  replace(fmt::format("{}...", activity));
}

progress_note::~progress_note() { erase_progress(); }

bool progress_note::is_due() const {
  return is_seen_ && std::chrono::steady_clock::now() - shown_at_ >= std::chrono::milliseconds(100);
}

void progress_note::replace(std::string_view line) {
  if (!is_seen_) return;
  // A line that wrapped could not be erased.
  winsize window = {};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0) {
    line = line.substr(0, window.ws_col - 1U);
  }
  to_standard_error(fmt::format("\r{}\x1b[K", line));
  shown_at_ = std::chrono::steady_clock::now();
}

std::string json_line(const nlohmann::ordered_json& object) {
  return object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

std::string printable(std::string_view text) {
  using nlohmann::json;
  std::string line(text);
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
  line = json::parse(json(line).dump(-1, ' ', false, json::error_handler_t::replace));
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (const std::size_t bytes = wide_control_at(std::string_view(line).substr(at))) {
      line.replace(at, bytes, " ");
    }
  }
  return line;
}

std::string with_commas(std::uint64_t count) {
  std::string digits = std::to_string(count);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

std::string abbreviated(double count) {
  for (const char* suffix : {"", "k", "M"}) {
    if (count < 999.5) return fmt::format("{:.3g}{}", count, suffix);
    count /= 1000;
  }
  return fmt::format("{:.3g}G", count);
}

std::string counted(std::uint64_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", with_commas(count), count == 1 ? one : many);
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

}  // namespace lockstep::cli
