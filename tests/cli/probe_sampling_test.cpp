#include <algorithm>
#include <set>
#include <sstream>

#include "probe/findings.hpp"
#include "support/catch.hpp"
#include "support/machines.hpp"

namespace lockstep::test {

TEST_CASE("a few pairs cover every distance and every two groups of any machine") {
  using distances = std::set<std::string_view>;
  const auto [shape, workers, groups, expected] =
      GENERATE(table<std::string, std::size_t, std::size_t, distances>({
          {"pack:1 l3:1 core:4 pu:1", 4, 4, {"same L3"}},
          {"pack:1 l3:1 core:96 pu:1", 96, 8, {"same L3"}},
          {"pack:2 numa:1 l3:3 core:5 pu:2",
           60,
           6,
           {"same core", "same L3", "same NUMA node", "other package"}},
          {"pack:2 numa:2 l3:4 core:8 pu:1",
           128,
           16,
           {"same L3", "same NUMA node", "same package", "other package"}},
          {"pack:32 numa:1 core:4 pu:1", 128, 16, {"same NUMA node", "other package"}},
      }));
  CAPTURE(shape);
  const cli::latency_map plan = cli::plan_latency(layout(topology::synthetic(shape), workers));
  CHECK(plan.groups.size() == groups);
  CHECK(plan.pairs.size() <= 288);

  distances seen;
  std::set<std::pair<std::size_t, std::size_t>> cells;
  for (const cli::core_pair& pair : plan.pairs) {
    REQUIRE(pair.first < pair.second);
    REQUIRE(plan.groups[pair.first_group].workers.contains(pair.first));
    REQUIRE(plan.groups[pair.second_group].workers.contains(pair.second));
    seen.insert(pair.distance);
    cells.emplace(pair.first_group, pair.second_group);
  }
  CHECK(seen == expected);
  CHECK(cells.size() == groups * (groups + 1) / 2 - (groups == workers ? groups : 0));
}

TEST_CASE("128 cores are drawn on one screen") {
  cli::probe_findings found;
  found.latency = cli::plan_latency(layout(big_server()));
  for (cli::core_pair& pair : found.latency.pairs) {
    pair.nanoseconds = pair.distance == "same L3" ? 20 : 200;
  }
  std::istringstream drawing(cli::draw_findings(found, false));
  CHECK_THAT(drawing.str(), says("\n  L3 1   200   20  200"));
  std::size_t lines = 0;
  for (std::string line; std::getline(drawing, line); ++lines) {
    CHECK(std::ranges::count_if(line, [](char c) { return (c & 0xC0) != 0x80; }) <= 100);
  }
  CHECK(lines < 40);
}

TEST_CASE("every pair of workers and of NUMA nodes gets a figure") {
  runtime rt({.topology = topology::synthetic("pack:2 numa:1 core:2 pu:1")});
  const cli::latency_map latency = cli::measure_latency(rt);
  CHECK(std::ranges::count_if(latency.pairs, [](auto& pair) { return pair.nanoseconds > 0; }) == 6);

  const cli::bandwidth_map bandwidth = cli::measure_bandwidth(rt, 1 << 16);
  CHECK(bandwidth.nodes == std::vector{0, 1});
  for (const std::vector<double>& row : bandwidth.gigabytes_per_second) {
    CHECK(std::ranges::count_if(row, [](double rate) { return rate > 0; }) == 2);
  }
}

TEST_CASE("thresholds follow from the measurements, and one noisy race does not decide") {
  using namespace std::chrono_literals;
  const cli::threshold_evidence found{
      .yield = 500,
      .wake = 30'000,
      .races = {
          {64, 100, 200}, {128, 210, 200}, {256, 150, 250}, {512, 400, 300}, {1024, 490, 500}}};
  CHECK(cli::thresholds_from(found, {.g = 0.05, .l = 300}) ==
        support::thresholds{20us, 300us, 256, 512 << 10});
  CHECK(cli::thresholds_from(found, {.g = 0, .l = 1e6}) ==
        support::thresholds{200us, 300us, 256, 1 << 20});
}

}  // namespace lockstep::test
