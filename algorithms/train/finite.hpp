#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <span>

namespace lockstep::train {

/// The index of the first NaN or infinity.
inline std::optional<std::size_t> first_not_finite(std::span<const float> numbers) {
  // Without an early exit the usual case is vectorised.
  unsigned any = 0;
  for (const float x : numbers) any |= std::isfinite(x) ? 0U : 1U;
  if (any == 0) return std::nullopt;
  const auto found = std::ranges::find_if(numbers, [](float x) { return !std::isfinite(x); });
  return static_cast<std::size_t>(found - numbers.begin());
}

}  // namespace lockstep::train
