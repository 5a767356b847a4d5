#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace lockstep {

/// A wait that has gone on for suspiciously long. It continues after the report.
struct stall {
  /// One sentence that says what is waiting, for whom and for how long.
  std::string message;
  /// The participants or ranks that have not arrived. Empty where they have no indexes.
  std::vector<std::size_t> missing;
};

/// Called every few milliseconds on a thread that sleeps in a wait, with how long that has lasted,
/// as to look for Ctrl-C. An exception from it comes out of the wait.
using wait_callback = std::function<void(std::chrono::duration<double> waited)>;

struct stall_options {
  /// How long a wait may last before it is reported; zero for never. Unset, it is the number of
  /// seconds in the environment variable LOCKSTEP_STALL_TIMEOUT, or else a minute.
  std::optional<std::chrono::duration<double>> timeout = std::nullopt;

  /// Told once of each stall, on a thread that is waiting or watching. An exception from it is
  /// ignored. Unset, the message goes to standard error.
  std::function<void(const stall&)> handler = {};
};

}  // namespace lockstep
