#include "collective/seating.hpp"

namespace lockstep::detail {

seating::seating(const layout& places, std::span<const std::size_t> worker_of_rank) {
  for (std::size_t rank = 0; rank < worker_of_rank.size(); ++rank) {
    if (rank > 0 && worker_of_rank[rank] == workers_.back()) continue;
    workers_.push_back(worker_of_rank[rank]);
    first_ranks_.push_back(rank);
  }
  first_ranks_.push_back(worker_of_rank.size());

  const auto share_memory = [&](std::size_t a, std::size_t b) {
    const cpu& first = places.cpus()[workers_[a]];
    const cpu& second = places.cpus()[workers_[b]];
    return first.numa_node == second.numa_node && first.package == second.package;
  };
  for (std::size_t start = 0, crew = 1; crew <= crews(); ++crew) {
    if (crew < crews() && share_memory(start, crew)) continue;
    domains_.emplace_back(start, crew);
    start = crew;
  }
}

}  // namespace lockstep::detail
