#pragma once

#include <cstdint>

#include "../learn/random_stream.hpp"

namespace lockstep::rl::detail {

using learn::detail::random_stream;

/// What a stream is for, so that no two uses of one seed meet.
enum class purpose : std::uint64_t {
  weights,
  instances,
  episodes,
  actions,
  shuffling,
  churn,
  evaluation,
  target
};

}  // namespace lockstep::rl::detail
