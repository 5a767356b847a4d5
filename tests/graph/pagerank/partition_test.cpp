// How a graph is dealt to devices, and which devices are refused. None of it needs one.

#include "pagerank/device/partition.hpp"

#include <array>
#include <cstdint>
#include <set>
#include <vector>

#include <lockstep/graph/generate.hpp>

#include "../samples.hpp"
#include "checks.hpp"
#include "pagerank/device/requirements.hpp"
#include "support/catch.hpp"

namespace lockstep::test {
namespace {

using graph::device_schedule;
using graph::graph_part;

TEST_CASE("a skewed graph makes even parts, with little padding") {
  runtime rt;
  const auto built = graph::generate(rt, "kron:15");
  const device_schedule schedule(built.in());
  const auto parts = partition(rt, built.in(), schedule, 4);
  REQUIRE(parts.size() == 4);

  const auto arcs = static_cast<double>(built.in().targets().size());
  const double fair = (arcs + 4.0 * static_cast<double>(built.vertex_count())) / 4;
  for (const graph_part& part : parts) {
    std::size_t work = 0;
    for (const std::size_t row : part.rows) work += built.in().degree(schedule.vertex_at[row]) + 4;
    CHECK(static_cast<double>(work) == Approx(fair).epsilon(0.1));
  }
  CHECK(4 * static_cast<double>(parts.back().quads.stop()) < 1.1 * arcs);
}

TEST_CASE("a part receives the shares that it reads, and no others") {
  runtime rt;
  const auto built = random_sample(7, 3000, 9000, directed).build(rt);
  const device_schedule schedule(built.in());
  const auto parts = partition(rt, built.in(), schedule, 3);
  REQUIRE(parts.size() == 3);

  for (const graph_part& part : parts) {
    std::set<graph::vertex> read;
    for (const std::size_t row : part.rows) {
      for (const auto source : built.in().neighbours(schedule.vertex_at[row])) read.insert(source);
    }
    for (const std::size_t row : part.rows) read.erase(schedule.vertex_at[row]);

    std::multiset<graph::vertex> received;
    for (const auto& [from, start, columns] : part.deliveries) {
      const graph_part& sender = parts[from];
      for (std::size_t i = start; i < start + columns.size(); ++i) {
        const std::size_t row = sender.rows.start() + sender.outbox.at(i) - sender.own_column;
        received.insert(schedule.vertex_at.at(row));
      }
    }
    CHECK(std::ranges::equal(received, read));
  }
}

TEST_CASE("a hub is divided among groups but not among devices") {
  runtime rt;
  const auto built = star(100'000, 5, directed).build(rt);
  const device_schedule schedule(built.in());
  const auto parts = partition(rt, built.in(), schedule, 8);
  REQUIRE(parts.size() == 8);
  CHECK(parts[0].rows == range(0, 1));
  CHECK(parts[0].pieces == 7);
  CHECK(parts[7].rows.stop() == 100'000);
}

TEST_CASE("a device that lacks a feature or the room is refused by name") {
  constexpr std::uint64_t gib = 1 << 30;
  device_info fit;
  fit.id = "gpu:3";
  fit.language = "opencl";
  fit.memory_bytes = 4 * gib;
  fit.largest_allocation = 2 * gib;
  fit.largest_group = 256;
  fit.has_double = true;
  CHECK_NOTHROW(graph::require_features(fit));
  CHECK_NOTHROW(graph::require_memory(fit, std::array{2 * gib, 2 * gib}));

  const auto require_with = [&](auto device_info::* field, auto value) {
    device_info changed = fit;
    changed.*field = value;
    graph::require_features(changed);
  };
  CHECK_THROWS_WITH(require_with(&device_info::language, ""), says("gpu:3") && says("compiler"));
  CHECK_THROWS_WITH(require_with(&device_info::has_double, false), says("double precision"));
  CHECK_THROWS_WITH(require_with(&device_info::largest_group, 128U), says("256 threads"));
  CHECK_THROWS_WITH(graph::require_memory(fit, std::array{2 * gib, 2 * gib, gib}),
                    says("can hold 4096 MiB, but") && says("needs 5120 MiB"));
  CHECK_THROWS_WITH(graph::require_memory(fit, std::array{gib, 3 * gib}),
                    says("can hold 2048 MiB in one buffer") && says("needs 3072 MiB"));
}

}  // namespace
}  // namespace lockstep::test
