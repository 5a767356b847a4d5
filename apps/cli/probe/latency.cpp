// All pairs of 128 cores would be 8,128 measurements, and a picture that fits no screen. So workers
// are grouped by the finest level of the machine that has few enough parts, and a few pairs stand
// for each two groups.

#include "probe/latency.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <set>
#include <thread>

#include <fmt/core.h>

#include <lockstep/cache_line.hpp>

#include "probe/timing.hpp"

namespace lockstep::cli {
namespace {

constexpr std::size_t most_core_groups = 16;

struct machine_level {
  int cpu::* index;
  std::string_view noun;
  std::string_view distance;
};

constexpr std::array<machine_level, 4> machine_levels = {{
    {&cpu::core, "core", "same core"},
    {&cpu::l3, "L3", "same L3"},
    {&cpu::numa_node, "node", "same NUMA node"},
    {&cpu::package, "package", "same package"},
}};

/// An index into `machine_levels`, or its size for two packages.
std::size_t shared_level(const cpu& a, const cpu& b) {
  if (a.package != b.package) return machine_levels.size();
  const auto* const found = std::ranges::find_if(machine_levels, [&](const machine_level& level) {
    return a.*level.index == b.*level.index && a.*level.index != cpu::none;
  });
  return std::min<std::size_t>(static_cast<std::size_t>(found - machine_levels.begin()),
                               machine_levels.size() - 1);
}

void add_even_groups(std::vector<core_group>& groups, range workers, std::size_t most) {
  const std::size_t parts = std::min(most, workers.size());
  for (std::size_t part = 0; part < parts; ++part) {
    const range own(workers.start() + workers.size() * part / parts,
                    workers.start() + workers.size() * (part + 1) / parts);
    groups.push_back({own.size() == 1 ? fmt::format("worker {}", own.start())
                                      : fmt::format("workers {}-{}", own.start(), own.stop() - 1),
                      own});
  }
}

std::vector<core_group> groups_at(std::span<const cpu> cpus, const machine_level& level) {
  std::vector<core_group> groups;
  for (std::size_t start = 0, next = 1; next <= cpus.size(); ++next) {
    const int index = cpus[start].*level.index;
    if (next < cpus.size() && cpus[next].*level.index == index) continue;
    groups.push_back({fmt::format("{} {}", level.noun, index), {start, next}});
    start = next;
  }
  return groups;
}

std::vector<core_group> group_workers(std::span<const cpu> cpus) {
  std::vector<core_group> groups;
  for (const machine_level& level : machine_levels) {
    if (cpus.size() <= most_core_groups) break;
    std::vector<core_group> parts = groups_at(cpus, level);
    if (parts.size() > most_core_groups || cpus[0].*level.index == cpu::none) continue;
    if (parts.size() > 2) return parts;
    // One large cache is a mesh, with near and far corners of its own.
    for (const core_group& part : parts) add_even_groups(groups, part.workers, 8 / parts.size());
    return groups;
  }
  add_even_groups(groups, {0, cpus.size()}, most_core_groups);
  return groups;
}

/// Within a group, neighbours, which may be SMT siblings, and the two ends. Otherwise, both ends.
std::set<std::pair<std::size_t, std::size_t>> sample_of(range a, range b) {
  if (a.start() != b.start()) return {{a.start(), b.start()}, {a.stop() - 1, b.stop() - 1}};
  if (a.size() == 1) return {};
  return {
      {a.start(), a.start() + 1}, {a.start(), a.start() + a.size() / 2}, {a.start(), a.stop() - 1}};
}

/// Two workers raise a count in turn, so that its line crosses between them once for each hit.
class rally {
 public:
  /// Returns the time of one crossing.
  double serve() {
    std::vector<double> samples;
    const auto start = probe_clock::now();
    for (court& line : courts_) {
      int due = 0;
      const auto volley = [&](int trips) {
        for (int trip = 0; trip < trips; ++trip, due += 2) hit(line, due);
      };
      volley(2);  // waits for the other
      // Workers that share a CPU take so long that a few trips must do.
      const int trips = nanoseconds_since(start) < patience ? 100 : 2;
      samples.push_back(nanoseconds_for([&] { volley(trips); }) / (2 * trips));
      hit(line, due, over);
    }
    return median_of(samples);
  }

  void receive() {
    for (court& line : courts_) {
      for (int due = 1; hit(line, due);) due += 2;
    }
  }

 private:
  struct alignas(line_pair) court {
    std::atomic<int> ball = 0;
  };
  static constexpr int over = -1;
  static constexpr double patience = 2e6;

  static bool hit(court& line, int due) { return hit(line, due, due + 1); }

  // A failed exchange also takes the line, so a hit is one transfer and not two.
  static bool hit(court& line, int due, int next) {
    constexpr int tries_per_yield = 2000;
    for (int tries = 1;; ++tries) {
      int seen = due;
      if (line.ball.compare_exchange_strong(seen, next)) return true;
      if (seen == over) return false;
      if (tries % tries_per_yield == 0) std::this_thread::yield();
    }
  }

  // A line's latency depends on its address.
  std::array<court, 7> courts_;
};

}  // namespace

latency_map plan_latency(const layout& places) {
  const std::span<const cpu> cpus = places.cpus();
  latency_map map{.groups = group_workers(cpus), .pairs = {}};
  for (std::size_t level = 0; level <= machine_levels.size(); ++level) {
    const std::string_view distance =
        level < machine_levels.size() ? machine_levels[level].distance : "other package";
    for (std::size_t row = 0; row < map.groups.size(); ++row) {
      for (std::size_t column = row; column < map.groups.size(); ++column) {
        for (const auto& [a, b] : sample_of(map.groups[row].workers, map.groups[column].workers)) {
          if (shared_level(cpus[a], cpus[b]) != level) continue;
          map.pairs.push_back({row, column, a, b, distance});
        }
      }
    }
  }
  return map;
}

latency_map measure_latency(runtime& rt) {
  latency_map map = plan_latency(rt.layout());
  // Pairs take turns, and the others sleep: a spinner would slow its SMT sibling.
  std::vector<rally> rallies(map.pairs.size());
  std::atomic<std::size_t> turn = 0;
  rt.run([&](rank& self) {
    for (std::size_t index = 0; index < map.pairs.size(); ++index) {
      core_pair& pair = map.pairs[index];
      if (self.id() != pair.first && self.id() != pair.second) continue;
      for (std::size_t now = turn; now != index; now = turn) turn.wait(now);
      if (self.id() == pair.second) {
        rallies[index].receive();
        ++turn;
        turn.notify_all();
      } else {
        pair.nanoseconds = rallies[index].serve();
      }
    }
  });
  return map;
}

}  // namespace lockstep::cli
