#pragma once

#include <cstddef>

#include "harness/race.hpp"

namespace lockstep::bench {

/// One number from each core, summed and known to all.
race scalar_reduction();

/// Two loops, the second after the first, each of which takes `seconds` on one core.
race chained_loops(double seconds);

/// An iteration of conjugate gradients on a `side` by `side` Poisson problem.
race conjugate_gradient(std::size_t side);

}  // namespace lockstep::bench
