// Yielding to the scheduler, for as long as that is not punished.
#pragma once

#include <chrono>

#include <lockstep/function_ref.hpp>

namespace lockstep::support {

/// Yields until `ready` or for `budget`, and says whether it was ready. A thread that has lately
/// lost whole time slices this way returns at once, for up to a quarter of a second.
bool yield_until(function_ref<bool()> ready, std::chrono::nanoseconds budget);

bool abstains_from_yielding() noexcept;

/// Ends that abstinence for the calling thread, so that it does not spoil a measurement.
void forget_lost_slices() noexcept;

}  // namespace lockstep::support
