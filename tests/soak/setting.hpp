// The random runtimes and threads that scenarios run on.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include <lockstep/lockstep.hpp>

#include "soak/dice.hpp"

namespace lockstep::soak {

/// This machine, pinned or crowded, or a large one whose trees have several levels.
runtime_options any_runtime(dice& roll);

/// Any algorithm and chunk, with or without a progress worker.
run_options any_run(dice& roll);

/// For a barrier's options.
std::optional<layout> any_layout(dice& roll, std::size_t participants);

/// Calls `body` with each index below `count` at once: on plain threads, or on ranks.
void side_by_side(dice& roll, std::size_t count, const std::function<void(std::size_t)>& body);

/// Usually nothing, sometimes a yield, and now and then long enough for waiters to fall asleep.
void dawdle(dice& roll);

}  // namespace lockstep::soak
