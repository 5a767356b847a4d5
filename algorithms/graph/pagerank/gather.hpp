#pragma once

#include <span>
#include <vector>

#include "arc_tiles.hpp"

namespace lockstep::graph {

/// For each row of `block`, the sum of `values` over its in-neighbours. `Real` is float or double.
///
/// Unless `fractions` is null, it has a factor for each of the block's arcs, in the order of runs.
///
/// Only a run is summed in `Real`; runs add up in double, so a hub's sum is as accurate as a
/// leaf's.
template <class Real>
std::vector<double> gather(const arc_tiles::block& block, std::span<const Real> values,
                           const Real* fractions);

}  // namespace lockstep::graph
