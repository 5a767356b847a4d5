#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <lockstep/layout.hpp>

#include "topology/machine.hpp"

namespace lockstep::detail {

/// Chooses a CPU for each worker, as ascending indexes into `model.cpus`. `jobs` is empty, or says
/// how many other jobs run on each CPU.
std::vector<std::size_t> place(const machine& model, std::size_t workers, placement policy,
                               std::span<const unsigned> jobs);

}  // namespace lockstep::detail
