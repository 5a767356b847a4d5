#include <array>
#include <vector>

#include <hwloc.h>

#include <lockstep/error.hpp>
#include <lockstep/layout.hpp>

#include "support/catch.hpp"
#include "support/machines.hpp"
#include "support/scratch_folder.hpp"
#include "support/threads.hpp"
#include "topology/cpu_set.hpp"
#include "topology/machine.hpp"
#include "topology/tree_checks.hpp"

namespace lockstep::test {
namespace {

using ids = std::vector<unsigned>;

ids ids_of(const layout& places) {
  ids found;
  for (const cpu& each : places.cpus()) found.push_back(each.id);
  return found;
}

detail::cpu_set cpus_listed(const char* list) {
  detail::cpu_set set;
  hwloc_bitmap_list_sscanf(set.get(), list);
  return set;
}

// A synthetic machine that `edit` has changed, by way of an XML file.
template <class Edit>
topology edited(const char* description, const Edit& edit) {
  hwloc_topology_t hwloc = nullptr;
  hwloc_topology_init(&hwloc);
  hwloc_topology_set_synthetic(hwloc, description);
  hwloc_topology_load(hwloc);
  edit(hwloc);
  const scratch_folder folder;
  const auto file = folder.path() / "machine.xml";
  hwloc_topology_export_xml(hwloc, file.c_str(), 0);
  hwloc_topology_destroy(hwloc);
  return topology::from_xml(file);
}

}  // namespace

TEST_CASE("a synthetic machine is counted") {
  const topology machine = odd_server();
  CHECK(machine.counts().packages == 2);
  CHECK(machine.counts().numa_nodes == 2);
  CHECK(machine.counts().l3 == 6);
  CHECK(machine.counts().cores == 30);
  CHECK(machine.counts().pus == 60);
  CHECK(machine.default_workers() == 30);
  CHECK_FALSE(machine.is_this_machine());
}

TEST_CASE("a bad topology is refused with its name") {
  const scratch_folder folder;
  CHECK_THROWS_WITH(topology::from_xml(folder.path() / "absent.xml"), says("absent.xml: cannot"));
  CHECK_THROWS_WITH(topology::from_xml(folder.write("empty.xml", "")), says("lstopo"));
  CHECK_THROWS_WITH(topology::from_xml(folder.write("page.xml", "<html/>")), says("page.xml"));
  CHECK_THROWS_WITH(topology::from_xml(folder.path()), says("lstopo"));
  CHECK_THROWS_WITH(topology::synthetic("socks:2"), says("socks:2"));
  CHECK_THROWS_WITH(layout(big_server(), layout::max_workers + 1), says("too many"));
}

TEST_CASE("placements fill cores before siblings") {
  const topology machine = topology::synthetic("pack:2 l3:2 core:2 pu:2");
  CHECK(ids_of(layout(machine, 3, placement::compact)) == ids{0, 2, 4});
  CHECK(ids_of(layout(machine, 2, placement::spread)) == ids{0, 8});
  CHECK(ids_of(layout(machine, 4, placement::spread)) == ids{0, 4, 8, 12});
  CHECK(ids_of(layout(machine, 9)) == ids{0, 1, 2, 4, 6, 8, 10, 12, 14});
  CHECK(ids_of(layout(topology::synthetic("core:2 pu:1"), 5)) == ids{0, 0, 0, 1, 1});
}

TEST_CASE("fast cores are filled before efficiency cores") {
  const topology machine = edited("pack:1 core:4 pu:2", [](hwloc_topology_t hwloc) {
    hwloc_cpukinds_register(hwloc, cpus_listed("0-3").get(), 0, 0, nullptr, 0);
    hwloc_cpukinds_register(hwloc, cpus_listed("4-7").get(), 1, 0, nullptr, 0);
  });
  CHECK(ids_of(layout(machine, 2)) == ids{4, 6});
  CHECK(ids_of(layout(machine, 3, placement::spread)) == ids{0, 4, 6});
  CHECK(ids_of(layout(machine, 5)) == ids{0, 2, 4, 5, 6});
}

TEST_CASE("CPUs that other jobs use are taken last") {
  const topology machine = topology::synthetic("core:3 pu:2");
  const std::array jobs{1U, 0U, 0U, 0U, 0U, 0U};
  CHECK(ids_of(detail::machine::among_jobs(machine, 2, placement::compact, jobs)) == ids{2, 4});
  CHECK(ids_of(detail::machine::among_jobs(machine, 3, placement::compact, jobs)) == ids{1, 2, 4});
}

TEST_CASE("a machine may lack CPU 0, an L3 and a node's CPUs, and number its CPUs sparsely") {
  const topology machine = edited("pack:3 numa:1 core:2 pu:1(indexes=0,8,16,24,32,40)", [](auto h) {
    hwloc_topology_restrict(h, cpus_listed("8,32,40").get(), 0);
  });
  CHECK(machine.counts().numa_nodes == 2);
  CHECK(machine.counts().l3 == 0);
  CHECK(ids_of(layout(machine)) == ids{8, 32, 40});
  CHECK(machine.cpus().back().numa_node == 2);
  check_trees_on(machine);
}

TEST_CASE("a machine's CPUs may have no local memory") {
  const topology machine = edited("pack:3 numa:1 core:2 pu:1", [](hwloc_topology_t hwloc) {
    hwloc_topology_restrict(hwloc, cpus_listed("1").get(), HWLOC_RESTRICT_FLAG_BYNODESET);
  });
  CHECK(machine.cpus().front().numa_node == cpu::none);
  CHECK(machine.default_workers() == 6);
  check_trees_on(machine);
}

TEST_CASE("the domain tree is cut down to the CPUs in use") {
  const layout places(topology::synthetic("pack:2 numa:1 l3:2 core:2 pu:1"), 5);
  const domain& root = places.tree();
  CHECK(root.name == "machine");
  REQUIRE(root.children.size() == 2);
  CHECK(root.children[0].name == "package 0, NUMA node 0");
  CHECK(root.children[0].workers == range(0, 4));
  CHECK(root.children[0].children.at(1).name == "L3 1");
  CHECK(root.children[1].name == "package 1, NUMA node 1, L3 2, core 4, CPU 4");
  CHECK(root.children[1].children.empty());
}

TEST_CASE("trees cross NUMA domains least, and bound each line's writers") {
  check_trees_on(big_server());
  check_trees_on(odd_server());
  check_trees_on(topology::synthetic("pack:12 numa:1 core:11 pu:1"));
}

TEST_CASE("this machine's usable CPUs are the calling thread's mask") {
  const unsigned last = own_cpus().back();
  std::optional<topology> confined;
  on_threads(1, [&](std::size_t) {
    confine_to(last);
    confined = topology::this_machine();
  });
  const topology machine = confined.value_or(big_server());
  CHECK(machine.is_this_machine());
  CHECK(ids_of(layout(machine)) == ids{last});
  CHECK(machine.counts().pus == topology::this_machine().counts().pus);
  CHECK_THROWS_WITH(machine.restricted_to(std::array{last + 1}), says("affinity mask"));
}

}  // namespace lockstep::test
