#pragma once

#include <lockstep/recovery.hpp>
#include <lockstep/rl/environment.hpp>
#include <lockstep/rl/ppo_options.hpp>
#include <lockstep/rl/trainer.hpp>

namespace lockstep::rl::detail {

/// Tells `guard` of everything that must be the same for a training run to resume.
void name_dependencies(recovery& guard, const environment& world, const ppo_options& options);

void keep_progress(recovery& guard, progress& now);

}  // namespace lockstep::rl::detail
