#pragma once

#include "harness/race.hpp"

namespace lockstep::bench {

/// One `sync` of 1,000 ranks, and the cost for each rank as they multiply.
race thousand_ranks();
race cost_per_rank();

/// Eight-byte messages between two ranks.
race small_messages();

/// One step of the heat equation on a 128 by 128 grid.
race heat_equation();

}  // namespace lockstep::bench
