#include <fstream>
#include <set>

#include <nlohmann/json.hpp>

#include <lockstep/lockstep.hpp>

#include "support/bracketing.hpp"
#include "support/catch.hpp"
#include "support/outside_data.hpp"
#include "topology/tree_checks.hpp"

namespace lockstep::test {
namespace {

template <class Check>
void for_each_machine(const Check& check) {
  const auto folder = outside_data() / "topologies";
  const auto index = nlohmann::json::parse(std::ifstream(folder / "expected.json"));
  REQUIRE(!index.empty());
  for (const auto& entry : index.items()) {
    INFO(entry.key());
    check(topology::from_xml(folder / entry.key()), entry.value());
  }
}

}  // namespace

TEST_CASE("real machines are counted as hwloc-calc counts them") {
  for_each_machine([](const topology& machine, const nlohmann::json& expected) {
    CHECK(machine.counts().packages == expected["packages"]);
    CHECK(machine.counts().numa_nodes == expected["numa_nodes"]);
    CHECK(machine.counts().l3 == expected["l3"]);
    CHECK(machine.counts().cores == expected["cores"]);
    CHECK(machine.counts().pus == expected["pus"]);
    CHECK(machine.default_workers() == expected["cores"]);
  });
}

TEST_CASE("on real machines every core gets a worker before any gets two, fast cores first") {
  for_each_machine([](const topology& machine, const nlohmann::json&) {
    for (const placement policy : {placement::compact, placement::spread}) {
      int slowest = 0;
      for (std::size_t workers = 1; workers <= machine.default_workers(); ++workers) {
        const layout places(machine, workers, policy);
        std::set<int> cores;
        for (const cpu& each : places.cpus()) {
          cores.insert(each.core);
          slowest = std::max(slowest, each.kind);
        }
        REQUIRE(cores.size() == workers);
        for (const cpu& each : machine.cpus()) {
          if (each.kind < slowest) REQUIRE(cores.contains(each.core));
        }
      }
    }
  });
}

TEST_CASE("real machines' trees cross NUMA domains least, and bound each line's writers") {
  for_each_machine([](const topology& machine, const nlohmann::json&) { check_trees_on(machine); });
}

TEST_CASE("reductions keep the fixed order on real machines") {
  for_each_machine([](const topology& machine, const nlohmann::json&) {
    runtime rt({.topology = machine});
    const auto index = [](range r) { return std::uint64_t{r.start()}; };
    CHECK(rt.reduce(1001, 0, bracket, index, {.grain = 1}) == bracketed(1001));

    std::vector<std::uint64_t> results(rt.workers());
    rt.run([&](rank& self) { results[self.id()] = self.all_reduce(self.id(), bracket); });
    CHECK(results == std::vector(rt.workers(), bracketed(rt.workers())));
  });
}

}  // namespace lockstep::test
