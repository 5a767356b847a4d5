#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <lockstep/learn/normaliser.hpp>
#include <lockstep/state_stream.hpp>

namespace lockstep::rl::detail {

/// What an agent brings to an update.
struct experience {
  std::size_t steps = 0;  ///< Of each instance.
  std::span<const float> samples;
  learn::normaliser observations;  ///< Of this rollout alone, as is `returns`.
  learn::normaliser returns;
  std::size_t episodes = 0;
  double total_return = 0;

  /// For another process. The samples are read into `room`.
  void pack(state_writer& out) const;
  void unpack(state_reader& in, std::vector<float>& room);
};

}  // namespace lockstep::rl::detail
