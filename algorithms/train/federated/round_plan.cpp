#include "round_plan.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "../draws.hpp"

namespace lockstep::train::detail {
namespace {

/// A client has a pace of its own, which also varies from round to round. Both are log-normal.
invitation invite(std::size_t client, std::size_t rows, std::uint64_t round,
                  const federated_options& options) {
  constexpr double seconds_per_row = 1e-3;
  constexpr double latency = 0.1;
  constexpr double spread_between_clients = 0.5;
  constexpr double spread_between_rounds = 0.25;

  random_stream always(options.seed, draw::pace, client);
  random_stream now(options.seed, draw::fate, client, round);
  const bool drops_out = now.uniform() < options.dropout;
  const double pace =
      std::exp(spread_between_clients * gaussian(always) + spread_between_rounds * gaussian(now));
  const double work = static_cast<double>(rows) * static_cast<double>(options.local_epochs);
  return {.client = client,
          .outcome = drops_out ? invitation::fate::drops_out : invitation::fate::answers,
          .seconds = pace * (latency + work * seconds_per_row)};
}

}  // namespace

std::size_t sampled_clients(std::size_t clients, const federated_options& options) {
  return std::max<std::size_t>(
      1, static_cast<std::size_t>(std::llround(options.sample * static_cast<double>(clients))));
}

round_plan plan_round(std::uint64_t round, std::span<const dataset> clients,
                      const federated_options& options) {
  round_plan plan;
  const std::size_t sampled = sampled_clients(clients.size(), options);
  const shuffled order(clients.size(), {options.seed, draw::sample, round});
  for (std::size_t place = 0; place < sampled; ++place) {
    const std::size_t client = order[place];
    plan.invitations.push_back(invite(client, clients[client].rows(), round, options));
  }
  std::ranges::sort(plan.invitations, {},
                    [](const invitation& each) { return std::pair(each.seconds, each.client); });

  constexpr double rounding = 1e-9;  // so that 0.7 of 10 is 7
  const double quorum =
      std::max(1.0, std::ceil(options.quorum * static_cast<double>(sampled) - rounding));
  const double deadline = options.deadline.value_or(std::numeric_limits<double>::infinity());
  double answers = 0;
  for (invitation& each : plan.invitations) {
    if (each.outcome == invitation::fate::drops_out) continue;
    if (answers < quorum) plan.seconds = std::min(each.seconds, deadline);
    if (answers < quorum && each.seconds <= deadline) {
      ++answers;
    } else {
      each.outcome = invitation::fate::is_late;
    }
  }
  return plan;
}

}  // namespace lockstep::train::detail
