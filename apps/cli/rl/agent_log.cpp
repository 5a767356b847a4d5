#include "agent_log.hpp"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <map>
#include <set>
#include <system_error>

#include <fmt/core.h>

#include <lockstep/error.hpp>

#include "settings.hpp"
#include "terminal.hpp"
#include "words.hpp"

namespace lockstep::cli {
namespace {

using event_kind = rl::agent_event::kind;

constexpr std::string_view log_signature = "lockstep-agent-log";
constexpr std::uint64_t log_version = 1;
/// So that a file of another kind is not read whole in search of a line's end.
constexpr std::size_t longest_line = 1 << 16;

const std::map<std::string, event_kind>& agent_verbs() {
  static const std::map<std::string, event_kind> verbs{{"joined", event_kind::joined},
                                                       {"left", event_kind::left},
                                                       {"failed", event_kind::failed},
                                                       {"cut-short", event_kind::cut_short}};
  return verbs;
}

std::string line_of(const rl::agent_event& event) {
  if (event.what == event_kind::stopped) return fmt::format("update {} stopped\n", event.update);
  std::string line = fmt::format("update {} agent {}", event.update, event.agent);
  for (const auto& [verb, kind] : agent_verbs()) {
    if (kind == event.what) line += " " + verb;
  }
  if (event.what == event_kind::cut_short) line += fmt::format(" {}", event.steps);
  if (event.what == event_kind::failed) line += " " + printable(event.reason.substr(0, 1000));
  return line + "\n";
}

/// A line, taken a word at a time.
class log_line {
 public:
  explicit log_line(std::string_view text) : rest_(text) {
    if (rest_.starts_with(byte_order_mark)) rest_.remove_prefix(byte_order_mark.size());
    rest_ = rest_.substr(0, rest_.find_last_not_of(blanks) + 1);
    skip_blanks();
  }

  std::string_view word() {
    const std::string_view first = rest_.substr(0, rest_.find_first_of(blanks));
    rest_.remove_prefix(first.size());
    skip_blanks();
    return first;
  }
  std::string_view rest() const { return rest_; }

 private:
  static constexpr std::string_view blanks = " \t\r";
  static constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

  void skip_blanks() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(blanks), rest_.size()));
  }

  std::string_view rest_;
};

rl::agent_event read_event(log_line& line) {
  rl::agent_event event{.update = to_count(line.word()), .what = event_kind::stopped};
  if (to_choice<bool>(line.word(), {{"agent", true}, {"stopped", false}})) {
    event.agent = to_count(line.word());
    event.what = to_choice(line.word(), agent_verbs());
  }
  if (event.what == event_kind::cut_short) event.steps = to_count(line.word());
  if (event.what == event_kind::failed) {
    event.reason = line.rest();
  } else if (!line.rest().empty()) {
    throw bad_word("nothing more", line.rest());
  }
  return event;
}

class log_parser {
 public:
  void take(log_line line) {
    const std::string key(line.word());
    if (key.empty() || key.starts_with('#')) return;
    if (seen_.empty() && key != log_signature) {
      throw error(fmt::format("an agents' log is UTF-8 text that begins '{} {}', and this is not",
                              log_signature, log_version));
    }
    if (!seen_.insert(key).second && key != "update") throw error(key + " is given twice");
    try {
      store(key, line);
    } catch (const bad_word& mistake) {
      throw error(key + " " + mistake.what());
    }
  }

  /// Defaults may be tuned anew, so none stands in for a missing line.
  agent_log finish() && {
    const auto require = [&](std::string_view key) {
      if (seen_.contains(key)) return;
      throw error(fmt::format("it has no '{}' line; it is damaged or cut short", key));
    };
    require(log_signature);
    require("environment");
    for (const setting& each : all_settings()) require(each.name);
    require("policy-hash");
    rl::check(log_.options);
    return std::move(log_);
  }

 private:
  void store(const std::string& key, log_line& line) {
    if (key == "update") {
      log_.events.push_back(read_event(line));
    } else if (key == log_signature) {
      if (to_count(line.rest(), 1) == log_version) return;
      throw error(
          fmt::format("its format is version {}, and this Lockstep reads {}; use a newer one",
                      line.rest(), log_version));
    } else if (key == "environment") {
      log_.environment = printable(line.rest());
    } else if (key == "policy-hash") {
      log_.policy_hash = line.rest();
      if (line.rest().size() != 16 ||
          line.rest().find_first_not_of("0123456789abcdef") != std::string_view::npos) {
        throw bad_word("16 hexadecimal digits", line.rest());
      }
    } else {
      const auto found = std::ranges::find(all_settings(), key, &setting::name);
      if (found == all_settings().end()) {
        throw error(fmt::format("'{}' is not a setting", printable(key.substr(0, 80))));
      }
      found->read(line.rest(), log_.options);
    }
  }

  agent_log log_;
  std::set<std::string, std::less<>> seen_;
};

}  // namespace

std::string agent_log::text() const {
  std::string all =
      fmt::format("{} {}\nenvironment {}\n", log_signature, log_version, printable(environment));
  for (const setting& each : all_settings()) {
    all += fmt::format("{} {}\n", each.name, each.word(options));
  }
  all += "\n";
  for (const rl::agent_event& event : events) all += line_of(event);
  return all + fmt::format("\npolicy-hash {}\n", policy_hash);
}

agent_log agent_log::read(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  log_parser parser;
  std::size_t number = 0;
  for (std::string line(longest_line, '\0'); stream.getline(line.data(), longest_line);) {
    ++number;
    const auto length = static_cast<std::size_t>(stream.gcount()) - (stream.eof() ? 0 : 1);
    try {
      parser.take(log_line({line.data(), length}));
    } catch (const error& fault) {
      throw error(fmt::format("{}, line {}: {}", file.string(), number, fault.what()));
    }
  }
  if (stream.gcount() > 0) {
    throw error(
        fmt::format("{}, line {}: it is too long for an agents' log", file.string(), number + 1));
  }
  if (!stream.eof()) {
    throw error(
        fmt::format("cannot read {}: {}", file.string(), std::generic_category().message(errno)));
  }
  try {
    return std::move(parser).finish();
  } catch (const error& fault) {
    throw error(fmt::format("{}: {}", file.string(), fault.what()));
  }
}

}  // namespace lockstep::cli
