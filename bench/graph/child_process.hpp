#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lockstep::bench {

struct child_report {
  std::string output;

  /// The number that follows `label` in the output. Throws if there is none.
  double number_after(std::string_view label) const;

  /// The most resident memory that the child ever held.
  double peak_bytes() const;
  /// The seconds from its start to its end.
  double lifetime() const;
};

/// Runs a program, found on the PATH, to its end. Throws if it fails.
child_report run_child(std::vector<std::string> command);

/// The path of this program.
std::string own_program();

/// Linux starts a child's peak memory at its parent's, so `run_child` goes through a fresh, small
/// copy of this program, started with this argument and then the command.
inline constexpr std::string_view launcher_mode = "--as-launcher";
/// That process's `main`.
int launcher_main(char** command);

}  // namespace lockstep::bench
