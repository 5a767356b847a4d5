// `--checkpoint`, `--checkpoint-every` and `--resume`, for any subcommand that iterates:
//
//   recovery guard(rt, flags.options());          // early, as it may refuse the folder
//   ...
//   flags.run(guard, "iteration", [&] { result = algorithm(rt, input, guard); });
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <lockstep/recovery_options.hpp>

#include "command.hpp"

namespace lockstep::cli {

struct checkpoint_flags {
  std::optional<std::string> folder;
  std::uint64_t every_steps = 0;
  double every_seconds = 0;
  bool resume = false;

  /// `step` is the subcommand's word for one: "iteration", "update".
  std::vector<flag> flags(std::string_view step);

  /// With them, a run spans the launched processes, stops for `stop_signals` and sends its notices
  /// to standard error. Throws `usage_error` if a flag is given without `--checkpoint`.
  recovery_options options() const;

  /// Calls `work`. With `--checkpoint`, a signal meanwhile stops it at its next cut, and then this
  /// throws an `error` with the `stop_message`.
  void run(const recovery& guard, std::string_view step, const std::function<void()>& work) const;

  /// Says where a stopped run is and how to go on.
  std::string stop_message(const recovery& guard, std::string_view step) const;
};

}  // namespace lockstep::cli
