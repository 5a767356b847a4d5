#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "harness/race.hpp"
#include "training.hpp"

namespace lockstep::bench {

struct rl_setup {
  std::size_t workers = 0;
  std::uint64_t first_seed = 1;  ///< Each later round takes the next.

  /// Empty for a peer that is left out.
  std::string rltools;
  std::string sb3_python;
  std::string envpool_python;

  score_card scores;
};

/// Against RLtools, Stable-Baselines3 and EnvPool.
std::vector<race> peer_races(rl_setup& setup);

/// The tuned settings' returns, the policies' hashes, and two workers against one.
std::vector<race> training_races(rl_setup& setup);

std::vector<race> straggler_races();

}  // namespace lockstep::bench
