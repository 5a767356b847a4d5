#include "probe/bandwidth.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <set>

#include <unistd.h>

#include <lockstep/numa_array.hpp>

#include "os/limits.hpp"
#include "probe/timing.hpp"

namespace lockstep::cli {
namespace {

/// Reading one word fetches all of it.
struct cache_line {
  std::uint64_t word;
  std::array<std::uint64_t, 7> rest;
};

std::size_t bytes_beyond_caches(std::span<const cpu> cpus) {
  constexpr std::size_t mebibyte = std::size_t{1} << 20;
  const auto l3_bytes = static_cast<std::size_t>(std::max(sysconf(_SC_LEVEL3_CACHE_SIZE), 0L));
  std::map<int, std::set<int>> caches;
  std::size_t most = 0;
  for (const cpu& each : cpus) {
    caches[each.numa_node].insert(each.l3);
    most = std::max(most, caches[each.numa_node].size());
  }
  const std::size_t wanted = std::clamp(4 * most * l3_bytes, 256 * mebibyte, 1024 * mebibyte);
  return std::min(wanted, std::max<std::size_t>(support::usable_memory() / 8, mebibyte));
}

/// From when the first rank with a share starts until the last has read its own.
double time_reading(rank& self, const numa_array<cache_line>& lines, range share) {
  std::uint64_t total = 0;
  self.barrier();
  const double start = nanoseconds_since({});
  for (const std::size_t line : share) total += lines[line].word;
  const double end = nanoseconds_since({});
  if (self.all_reduce(total, sum) != lines.size()) throw error("memory did not hold its contents");
  const double last_end = self.all_reduce(share.empty() ? 0 : end, max);
  return last_end - self.all_reduce(share.empty() ? last_end : start, min);
}

}  // namespace

bandwidth_map measure_bandwidth(runtime& rt, std::optional<std::size_t> bytes) {
  const std::span<const cpu> cpus = rt.layout().cpus();
  bandwidth_map map;
  for (const cpu& each : cpus) {
    if (std::ranges::count(map.nodes, each.numa_node) == 0) map.nodes.push_back(each.numa_node);
  }
  const std::size_t size = (bytes ? *bytes : bytes_beyond_caches(cpus)) / sizeof(cache_line);
  map.bytes = size * sizeof(cache_line);
  map.gigabytes_per_second.resize(map.nodes.size());

  for (const int home : map.nodes) {
    numa_array<cache_line> lines(rt, size, {.pages = page_placement::on_demand});
    rt.run([&](rank& self) {
      const int own_node = cpus[self.id()].numa_node;
      const range share = self.split_by_numa().block(size);
      for (const std::size_t line : own_node == home ? share : range()) lines[line].word = 1;

      for (std::size_t reader = 0; reader < map.nodes.size(); ++reader) {
        const range read = own_node == map.nodes[reader] ? share : range();
        const double time = median_over(5, [&] { return time_reading(self, lines, read); });
        if (self.id() != 0) continue;
        map.gigabytes_per_second[reader].push_back(static_cast<double>(map.bytes) / time);
      }
    });
  }
  return map;
}

}  // namespace lockstep::cli
