#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/lockstep.hpp>

namespace lockstep::soak {

/// What one rank does in the middle of a program.
enum class mishap : std::uint8_t { none, throws, returns, differs, cancels };

/// Runs a random series of collectives, in groups and asynchronous too, and of mail, puts and gets.
/// Checks each result, and that the run ends with the error that the mishap calls for.
void run_rank_program(runtime& rt, std::size_t ranks, run_options options, std::uint64_t seed,
                      mishap trouble);

}  // namespace lockstep::soak
