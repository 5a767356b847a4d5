// A snapshot among several processes. Each holds the shared part and its own ranks' parts, and
// process 0, which alone reads and writes checkpoints, holds the other ranks' too.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <lockstep/range.hpp>

#include "recovery/council.hpp"
#include "recovery/snapshot.hpp"

namespace lockstep::detail {

/// Which of a run's ranks are this process's, as `runtime::run` deals them.
range ranks_in(std::size_t process, std::size_t processes, std::size_t ranks) noexcept;

/// The rest are collective calls.
std::vector<snapshot::setting> settings_of_first(council& all,
                                                 const std::vector<snapshot::setting>& own);

/// Throws `checkpoint_error` unless each process's sections are among those of process 0.
void require_same_shared_state(council& all, const snapshot::part& shared);

/// Brings each process's `own` ranks to process 0.
void gather_ranks(council& all, snapshot& state, range own);

/// Hands out what process 0 has read, for a run of so many ranks, spares included. The others take
/// only the shared sections that are among their `items`.
void hand_out(council& all, snapshot& state, std::size_t ranks, std::span<const kept_item> items);

}  // namespace lockstep::detail
