#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

#include <lockstep/error.hpp>

namespace lockstep {

class process_group;
class recovery;

/// A checkpoint or its folder cannot be used, or recovery was misused. No rollback answers it.
class checkpoint_error : public error {
 public:
  using error::error;
};

/// Something that the user of a program should hear of.
struct recovery_notice {
  enum class kind : std::uint8_t {
    damaged,      ///< The checkpoint of `step` is passed over.
    resumed,      ///< The run goes on from the checkpoint of `step`.
    rolled_back,  ///< After a failure, it goes on from the snapshot of `step`.
  };

  kind what = kind::resumed;
  std::uint64_t step = 0;
  std::string message;
};

/// With neither a folder nor retries, nothing is ever copied.
struct recovery_options {
  /// Where snapshots are written as checkpoints. It is made if need be. Empty means nowhere.
  std::string folder = {};
  /// Whether to go on from the folder's latest good checkpoint, or afresh if it has none. Otherwise
  /// a folder that holds checkpoints is refused.
  bool resume = false;
  std::size_t checkpoints_kept = 3;

  /// A snapshot is taken at each multiple of so many steps, and after so long without one. Zero
  /// turns either off.
  std::uint64_t every_steps = 0;
  double every_seconds = 60;

  /// How often a failed run may return to any one snapshot.
  std::size_t retries = 0;

  /// Once this is true, the next cut writes a checkpoint and ends the run. A signal handler may set
  /// it. It must outlive the run.
  const std::atomic<bool>* stop = nullptr;

  /// Called on the thread that starts the run or rolls it back, in process 0.
  std::function<void(const recovery_notice&)> on_notice = {};

  /// The processes that share the run. Each makes a `recovery` with the same options, and the same
  /// calls on it. The group must outlive that. Only process 0 needs to reach the folder.
  process_group* across = nullptr;
};

}  // namespace lockstep
