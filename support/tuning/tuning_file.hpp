// The tuning file, which `lockstep probe --save` writes and `LOCKSTEP_TUNING` names.
#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>

namespace lockstep::support {

/// These change how fast a result comes, and never its bits.
struct thresholds {
  /// A yield notices the end of a wait about half a microsecond late, which no longer matters after
  /// this much spinning.
  std::chrono::nanoseconds spin = std::chrono::microseconds(20);

  /// Waking from a futex takes 5 to 50 µs, which no longer matters after this much yielding.
  std::chrono::nanoseconds yield = std::chrono::microseconds(250);

  /// Copying so much aside costs about as much as the second meeting that it saves.
  std::size_t small_bytes = 2048;

  /// A few chunks stay in an L2 cache, and one takes long enough to hide a meeting.
  std::size_t chunk_bytes = std::size_t{256} << 10;

  bool operator==(const thresholds&) const = default;
};

/// A machine as BSP sees it: a superstep takes w + g·h + l.
struct bsp_costs {
  std::size_t workers = 1;
  double g = 0;        ///< Nanoseconds for each byte of the worker that moves the most.
  double l = 0;        ///< Nanoseconds for a `sync` with no mail.
  double graph_l = 0;  ///< Nanoseconds for a superstep graph of one empty loop.

  bool operator==(const bsp_costs&) const = default;
};

struct tuning {
  std::string machine;
  thresholds limits;
  bsp_costs costs;

  bool operator==(const tuning&) const = default;
};

/// The processor and the counts of the machine's parts, whichever of them this process may use.
std::string this_machine_name();

std::string tuning_text(const tuning& settings);

/// Both throw an `error` that names the file and the line. Neither minds whose machine it is.
tuning parse_tuning(std::string_view text, const std::string& file);
tuning read_tuning(const std::string& file);

}  // namespace lockstep::support
