// The thresholds that this process runs with.

#include "tuning/active_tuning.hpp"

#include <exception>

#include <lockstep/error.hpp>

#include "os/environment.hpp"

namespace lockstep::support {
namespace {

struct tuning_outcome {
  thresholds limits = {};
  std::string failure = {};
};

tuning_outcome load_from_environment() {
  const std::string file(setting("LOCKSTEP_TUNING"));
  if (file.empty()) return {};
  try {
    const tuning found = read_tuning(file);
    const std::string here = this_machine_name();
    if (found.machine == here) return {.limits = found.limits};
    throw error(file + " was measured on another machine (" + found.machine + ") than this one (" +
                here + "); make one here with `lockstep probe --save FILE`");
  } catch (const std::exception& refusal) {
    return {.failure = std::string("LOCKSTEP_TUNING: ") + refusal.what()};
  }
}

const tuning_outcome& active_tuning() {
  // Never destroyed, as a thread may still wait at a barrier while the program exits.
  static const tuning_outcome& outcome = *new tuning_outcome(load_from_environment());
  return outcome;
}

}  // namespace

const thresholds& tuned() noexcept { return active_tuning().limits; }

void require_usable_tuning() {
  if (!active_tuning().failure.empty()) throw error(active_tuning().failure);
}

}  // namespace lockstep::support
