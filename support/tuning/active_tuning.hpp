#pragma once

#include "tuning/tuning_file.hpp"

namespace lockstep::support {

/// The thresholds of `LOCKSTEP_TUNING`, which is read once. The defaults if it is unset or
/// unusable.
const thresholds& tuned() noexcept;

/// Throws `error` if `LOCKSTEP_TUNING` is unusable. Runtimes and barriers call it when made.
void require_usable_tuning();

}  // namespace lockstep::support
