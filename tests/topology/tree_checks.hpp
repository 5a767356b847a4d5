// What every combining tree must satisfy, on any machine.
#pragma once

#include <algorithm>
#include <atomic>
#include <set>
#include <utility>
#include <vector>

#include <lockstep/layout.hpp>

#include "support/catch.hpp"
#include "sync/arrival_tree.hpp"
#include "topology/combining_tree.hpp"

namespace lockstep::test {

/// CPUs without local memory count as one domain for each package.
inline std::pair<int, int> numa_domain(const cpu& place) {
  return {place.numa_node, place.numa_node == cpu::none ? place.package : 0};
}

/// A node lives where its first member does. Joining n domains takes at least n - 1 edges.
inline void check_fewest_numa_edges(const layout& places) {
  const detail::combining_tree tree(places, places.workers());
  const auto home = [&](std::size_t node) {
    return numa_domain(places.cpus()[tree[node].members.start()]);
  };
  std::set<std::pair<int, int>> domains;
  std::size_t crossings = 0;
  for (std::size_t worker = 0; worker < places.workers(); ++worker) {
    domains.insert(numa_domain(places.cpus()[worker]));
    if (numa_domain(places.cpus()[worker]) != home(tree.entry(worker))) ++crossings;
  }
  for (std::size_t node = 1; node < tree.nodes().size(); ++node) {
    if (home(node) != home(tree[node].parent)) ++crossings;
  }
  CHECK(crossings == domains.size() - 1);
}

/// In one phase a node's line is written by whoever enters there and by one thread from each child.
inline void check_writers_per_line(const layout& places) {
  constexpr std::size_t most_writers = 8;
  const detail::combining_tree tree(places, places.workers());
  std::vector<std::size_t> from_children(tree.nodes().size());
  for (std::size_t node = 1; node < tree.nodes().size(); ++node) ++from_children[tree[node].parent];

  std::vector<std::size_t> indexed = from_children;
  for (std::size_t worker = 0; worker < places.workers(); ++worker) ++indexed[tree.entry(worker)];
  CHECK(std::ranges::max(indexed) <= most_writers);

  // Anonymous arrivals that all make for the same door.
  detail::arrival_tree anonymous(tree, &places);
  const auto expected = static_cast<std::uint32_t>(places.workers());
  const detail::phase now = detail::gate::first_phase;
  for (std::uint32_t arrived = 1; arrived <= expected; ++arrived) {
    std::atomic<std::uint32_t> usual_door = 0;
    using outcome = detail::arrival_tree::outcome;
    REQUIRE(anonymous.arrive_anywhere(now, expected, 1, usual_door) ==
            (arrived == expected ? outcome::last : outcome::more_to_come));
  }
  for (std::size_t node = 0; node < tree.nodes().size(); ++node) {
    CHECK(anonymous.admitted(node, now) + from_children[node] <= most_writers);
  }
}

inline void check_trees_on(const topology& machine) {
  for (const placement policy : {placement::compact, placement::spread}) {
    for (std::size_t workers = 1; workers <= 2 * machine.cpus().size();
         workers += 1 + workers / 8) {
      CAPTURE(policy, workers);
      const layout places(machine, workers, policy);
      check_fewest_numa_edges(places);
      check_writers_per_line(places);
    }
  }
  check_fewest_numa_edges(layout(machine));
  check_writers_per_line(layout(machine));
}

}  // namespace lockstep::test
