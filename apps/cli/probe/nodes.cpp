#include "probe/nodes.hpp"

#include <algorithm>
#include <array>

#include <unistd.h>

#include <lockstep/process_group.hpp>

#include "probe/timing.hpp"

namespace lockstep::cli {
namespace {

/// The median time of one call, of `calls` in a row. The first lap also makes the connections.
template <class Call>
double time_together(process_group& together, int calls, const Call& call) {
  constexpr int laps = 7;
  return median_over(laps, [&] {
    together.barrier();
    return nanoseconds_for([&] {
             for (int made = 0; made < calls; ++made) call();
           }) /
           calls;
  });
}

node_link measure_pair(process_group& pair, std::span<float> data) {
  constexpr int round_trips = 25;
  // Only the receiver knows when all has arrived.
  const double transfer = time_together(pair, 1, [&] {
    pair.broadcast(data, 0);
    pair.barrier();
  });
  // Each of two barriers in a row is a message each way at once, so it lasts one flight.
  const double flight = time_together(pair, 2 * round_trips, [&] { pair.barrier(); });
  return {.host = {},
          .nanoseconds = flight,
          .gigabytes_per_second = static_cast<double>(data.size_bytes()) / transfer};
}

}  // namespace

std::vector<std::size_t> sample_of_nodes(std::size_t processes) {
  constexpr std::size_t most = 12;
  std::vector<std::size_t> sample;
  for (std::size_t other = processes - 1; other > 0 && sample.size() < most;) {
    sample.push_back(other);
    other = other <= most - sample.size() + 1 ? other - 1 : other / 2;
  }
  std::ranges::reverse(sample);
  return sample;
}

node_map measure_nodes(process_group& all, std::size_t bytes) {
  using host_name = std::array<char, 256>;
  host_name own = {};
  gethostname(own.data(), own.size() - 1);
  std::vector<host_name> hosts(all.size());
  all.all_gather(std::span<const host_name>(&own, 1), std::span(hosts));

  std::vector<float> data(bytes / sizeof(float));
  node_map map{.processes = all.size(),
               .bytes = data.size() * sizeof(float),
               .host = hosts.front().data(),
               .links = {}};
  for (const std::size_t other : sample_of_nodes(all.size())) {
    const bool is_in_pair = all.id() == 0 || all.id() == other;
    process_group pair = all.split(is_in_pair ? 1 : 0);
    if (!is_in_pair) continue;
    node_link& link = map.links.emplace_back(measure_pair(pair, data));
    link.process = other;
    link.host = hosts[other].data();
  }
  constexpr int barriers = 50;
  map.barrier = time_together(all, barriers, [&] { all.barrier(); });
  map.all_reduce = time_together(all, 1, [&] { all.all_reduce(std::span(data), sum); });
  return map;
}

}  // namespace lockstep::cli
