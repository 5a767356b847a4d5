// The ways to deal out a job among a group's workers. Each is run by one delegate of every crew,
// once the crew's ranks have filled in their desks, and returns false if the run fails.
#pragma once

#include <cstddef>
#include <span>

#include <lockstep/collective_options.hpp>

#include "collective/venue.hpp"

namespace lockstep::detail {

/// Fills in the defaults from the environment. Throws `error` for a setting out of range.
collective_options resolve(collective_options options);

/// Depends only on what the ranks agree on, so all that agree choose alike.
collective_algorithm choose_algorithm(const terms& agreed, const seating& seats,
                                      const collective_options& options) noexcept;

/// One meeting, after which each crew fills its own outputs from copies of the inputs.
bool run_staged(delegate& self, const terms& agreed, const job::staged_inputs& stages);

/// One meeting for each chunk, which is reduced on the way up the tree and handed down again.
bool run_tree(delegate& self, const terms& agreed);

/// Two meetings, between which each worker does one slice for all the ranks. It is a reduce-scatter
/// and an all-gather in one pass, with no copy in between.
bool run_sliced(delegate& self, const terms& agreed, std::span<const std::size_t> ids_in_run);

/// Data enters each domain once, however many ranks it has.
bool run_hierarchical(delegate& self, const terms& agreed);

}  // namespace lockstep::detail
