#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json_fwd.hpp>

namespace lockstep::cli {

/// Writes "lockstep: MESSAGE" to standard error.
void complain(std::string_view message);
void warn(std::string_view message);

/// Says what is going on while it lives, if standard error is a terminal.
class progress_note {
 public:
  explicit progress_note(std::string_view activity);
  progress_note(const progress_note&) = delete;
  progress_note& operator=(const progress_note&) = delete;
  ~progress_note();

  /// Whether the line is seen, and has stood long enough to be read.
  bool is_due() const;
  void replace(std::string_view line);

 private:
  bool is_seen_;
  std::chrono::steady_clock::time_point shown_at_;
};

/// What `--json` prints: one line, with U+FFFD for bytes that are not UTF-8.
std::string json_line(const nlohmann::ordered_json& object);
/// One line of UTF-8, whatever bytes it is given.
std::string printable(std::string_view text);
/// "1,024".
std::string with_commas(std::uint64_t count);
/// "950", "12.5k", "2M".
std::string abbreviated(double count);
/// "1 edge", "1,024 edges".
std::string counted(std::uint64_t count, std::string_view one, std::string_view many);
/// "CPU 3" or "CPUs 0-7,16", in the form that taskset takes.
std::string number_list(std::string_view noun, std::vector<std::size_t> numbers);

}  // namespace lockstep::cli
