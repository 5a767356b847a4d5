// Lines of `key = value`. Every key is required and every figure has its unit, so a file that is
// cut short anywhere is refused.

#include "tuning/tuning_file.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <fstream>
#include <map>
#include <system_error>
#include <type_traits>

#include <lockstep/error.hpp>

namespace lockstep::support {
namespace {

constexpr std::string_view tuning_version_key = "lockstep_tuning";
constexpr std::string_view tuning_version = "1";
constexpr std::size_t largest_tuning_file = std::size_t{64} << 10;

struct tuning_key {
  std::string_view name;
  std::string_view unit;
  std::size_t least;
  std::size_t most;
  std::string_view remark;
};

/// Calls `visit(key, figure)` for each figure, in the file's order.
template <class Tuning, class Visit>
void for_each_figure(Tuning& all, const Visit& visit) {
  constexpr std::size_t ten_seconds = 10'000'000'000;
  constexpr std::size_t most_workers = 16'384;
  constexpr std::size_t gibibyte = std::size_t{1} << 30;
  visit({"spin", "ns", 0, ten_seconds, "A waiter spins for this long,"}, all.limits.spin);
  visit({"yield", "ns", 0, ten_seconds, "yields for this long, and then sleeps."},
        all.limits.yield);
  visit({"small", "bytes", 0, gibibyte, "Collectives up to this size meet only once."},
        all.limits.small_bytes);
  visit({"chunk", "bytes", 1, gibibyte, "A worker's share between two meetings."},
        all.limits.chunk_bytes);
  visit({"workers", "", 1, most_workers, "How many took part in measuring BSP's costs:"},
        all.costs.workers);
  visit({"g", "ns/byte", 0, ten_seconds, "delivering mail,"}, all.costs.g);
  visit({"l", "ns", 0, ten_seconds, "a sync without mail,"}, all.costs.l);
  visit({"graph_l", "ns", 0, ten_seconds, "and a superstep graph of one empty loop."},
        all.costs.graph_l);
}

template <class Number>
Number plain_number(Number figure) {
  return figure;
}
std::size_t plain_number(std::chrono::nanoseconds figure) {
  return static_cast<std::size_t>(figure.count());
}

std::string_view without_blanks(std::string_view text) {
  constexpr std::string_view blanks = " \t\r";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

bool is_plain_ascii(char c) { return c >= ' ' && c <= '~'; }

std::string shown_in_quotes(std::string_view text) {
  std::string shown(text.substr(0, 60));
  std::ranges::replace_if(shown, [](char c) { return !is_plain_ascii(c); }, '?');
  return '"' + shown + '"';
}

class tuning_reader {
 public:
  tuning_reader(std::string_view text, const std::string& file) : file_(file) {
    if (constexpr std::string_view mark = "\xEF\xBB\xBF"; text.starts_with(mark)) {
      text.remove_prefix(mark.size());
    }
    for (std::size_t line = 1; !text.empty(); ++line) {
      const std::string_view whole = text.substr(0, text.find('\n'));
      text.remove_prefix(std::min(whole.size() + 1, text.size()));
      const std::string_view content = without_blanks(whole.substr(0, whole.find('#')));
      if (!content.empty()) add(content, line);
    }
    if (entries_.empty()) refuse_as_foreign();
    take(tuning_version_key);
  }

  std::string machine() {
    const auto [name, line] = take("machine");
    if (name.empty() || name.size() > 400 || !std::ranges::all_of(name, is_plain_ascii)) {
      refuse(line, shown_in_quotes(name) + " is not the name of a machine");
    }
    return std::string(name);
  }

  template <class Figure>
  void read(const tuning_key& key, Figure& figure) {
    using number = decltype(plain_number(figure));
    const auto [text, line] = take(key.name);
    number value = 0;
    const auto [end, failure] = std::from_chars(text.begin(), text.end(), value);
    if (failure != std::errc() || without_blanks({end, text.end()}) != key.unit ||
        !(value >= static_cast<number>(key.least) && value <= static_cast<number>(key.most))) {
      refuse(line, std::string(key.name) + " is " + shown_in_quotes(text) + ", but takes a " +
                       (std::is_integral_v<number> ? "whole " : "") + "number from " +
                       std::to_string(key.least) + " to " + std::to_string(key.most) +
                       (key.unit.empty() ? "" : ", followed by " + shown_in_quotes(key.unit)));
    }
    figure = Figure(value);
  }

 private:
  struct entry {
    std::string_view value;
    std::size_t line;
  };

  static bool is_known(std::string_view name) {
    bool found = name == tuning_version_key || name == "machine";
    const tuning any;
    for_each_figure(any, [&](const tuning_key& key, const auto&) { found |= key.name == name; });
    return found;
  }

  void add(std::string_view content, std::size_t line) {
    const std::size_t sign = content.find('=');
    const std::string_view key = without_blanks(content.substr(0, sign));
    if (entries_.empty() && key != tuning_version_key) refuse_as_foreign();
    if (sign == content.npos) refuse(line, shown_in_quotes(content) + " is not `key = value`");
    const std::string_view value = without_blanks(content.substr(sign + 1));
    if (entries_.empty() && value != tuning_version) {
      refuse(line, "the file has version " + shown_in_quotes(value) +
                       ", and this Lockstep reads version " + std::string(tuning_version));
    }
    if (!is_known(key)) refuse(line, "there is no setting " + shown_in_quotes(key));
    if (!entries_.emplace(key, entry{value, line}).second) {
      refuse(line, std::string(key) + " is set twice");
    }
  }

  entry take(std::string_view key) const {
    const auto found = entries_.find(key);
    if (found == entries_.end()) refuse(0, "it is incomplete: " + std::string(key) + " is missing");
    return found->second;
  }

  [[noreturn]] void refuse_as_foreign() const {
    refuse(0, "this is not a tuning file, which is UTF-8 and starts with `lockstep_tuning = 1`");
  }

  [[noreturn]] void refuse(std::size_t line, const std::string& why) const {
    throw error(file_ + (line == 0 ? "" : ":" + std::to_string(line)) + ": " + why +
                "; make a new one with `lockstep probe --save FILE`");
  }

  const std::string& file_;
  std::map<std::string_view, entry> entries_;
};

}  // namespace

std::string tuning_text(const tuning& settings) {
  std::string text = "# Written by `lockstep probe --save`. Set LOCKSTEP_TUNING to this file.\n";
  text.append(tuning_version_key).append(" = ").append(tuning_version);
  text.append("\nmachine = ").append(settings.machine).append("\n\n");
  for_each_figure(settings, [&](const tuning_key& key, const auto& figure) {
    constexpr std::size_t remark_column = 26;
    std::array<char, 32> digits{};
    char* const end = std::to_chars(digits.begin(), digits.end(), plain_number(figure)).ptr;
    std::string line(key.name);
    line.append(" = ").append(digits.data(), end).append(" ").append(key.unit);
    line.resize(std::max(line.size() + 1, remark_column), ' ');
    text.append(line).append("# ").append(key.remark).append("\n");
  });
  return text;
}

tuning parse_tuning(std::string_view text, const std::string& file) {
  tuning_reader reader(text, file);
  tuning found;
  found.machine = reader.machine();
  for_each_figure(found, [&](const tuning_key& key, auto& figure) { reader.read(key, figure); });
  return found;
}

tuning read_tuning(const std::string& file) {
  std::ifstream input(file, std::ios::binary);
  std::string text(largest_tuning_file + 1, '\0');
  if (!input || input.read(text.data(), std::ssize(text)).bad()) {
    throw error(file + ": cannot read the tuning file: " + std::generic_category().message(errno));
  }
  text.resize(static_cast<std::size_t>(input.gcount()));
  if (text.size() > largest_tuning_file) {
    throw error(file + ": this is not a tuning file, which has at most 64 KiB");
  }
  return parse_tuning(text, file);
}

}  // namespace lockstep::support
