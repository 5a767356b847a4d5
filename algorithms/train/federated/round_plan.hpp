// Who takes part in a round. Real time would make the result depend on the machine, so the quorum
// and the deadline are applied to simulated time, before anybody trains.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <lockstep/train/federated.hpp>

namespace lockstep::train::detail {

struct invitation {
  enum class fate : std::uint8_t { answers, drops_out, is_late };

  std::size_t client;
  fate outcome;
  double seconds;  ///< Until it would answer.
};

struct round_plan {
  std::vector<invitation> invitations;  ///< From the quickest to the slowest.
  double seconds = 0;
};

std::size_t sampled_clients(std::size_t clients, const federated_options& options);

round_plan plan_round(std::uint64_t round, std::span<const dataset> clients,
                      const federated_options& options);

}  // namespace lockstep::train::detail
