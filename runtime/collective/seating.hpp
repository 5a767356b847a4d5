#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include <lockstep/layout.hpp>
#include <lockstep/range.hpp>

namespace lockstep::detail {

/// Where a group's ranks run. Those that share a worker are a crew, and the crews in one NUMA node
/// of one package are a domain. Ranks, crews and domains are all numbered in topology order.
class seating {
 public:
  /// `worker_of_rank` must not descend.
  seating(const layout& places, std::span<const std::size_t> worker_of_rank);

  std::size_t ranks() const noexcept { return first_ranks_.back(); }
  std::size_t crews() const noexcept { return workers_.size(); }
  bool is_pair() const noexcept { return ranks() == 2 && crews() == 2; }

  /// Each crew's worker.
  std::span<const std::size_t> workers() const noexcept { return workers_; }
  /// Each domain's crews.
  std::span<const range> domains() const noexcept { return domains_; }

  std::size_t first_rank(std::size_t crew) const noexcept { return first_ranks_[crew]; }
  range ranks_of(range crews) const noexcept {
    return {first_ranks_[crews.start()], first_ranks_[crews.stop()]};
  }
  range ranks_of(std::size_t crew) const noexcept { return ranks_of({crew, crew + 1}); }

  std::size_t crew_of(std::size_t rank) const noexcept {
    const auto next = std::ranges::upper_bound(first_ranks_, rank);
    return static_cast<std::size_t>(next - first_ranks_.begin()) - 1;
  }
  range domain_of(std::size_t crew) const noexcept {
    return *std::ranges::upper_bound(domains_, crew, {}, &range::stop);
  }

 private:
  std::vector<std::size_t> workers_;
  std::vector<std::size_t> first_ranks_;  // by crew, and then the number of ranks
  std::vector<range> domains_;
};

}  // namespace lockstep::detail
