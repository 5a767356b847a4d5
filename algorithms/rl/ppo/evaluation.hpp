#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include <lockstep/range.hpp>
#include <lockstep/rl/policy.hpp>

namespace lockstep::rl::detail {

/// Episodes are played in batches of this many instances, whatever the workers.
inline constexpr std::size_t episodes_in_batch = 10;

/// Plays one greedy episode for each of `returns`, in instances of its own.
void play_batch(const environment& world, const policy& learnt, std::uint64_t seed,
                std::span<double> returns);

/// Calls `play(batch)` for each: in turn, or all at once on threads if the environment blocks.
void for_each_batch(const environment& world, range batches,
                    const std::function<void(std::size_t)>& play);

double mean_of(std::span<const double> returns) noexcept;
double standard_error_of(std::span<const double> returns) noexcept;

}  // namespace lockstep::rl::detail
