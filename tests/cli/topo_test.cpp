#include <nlohmann/json.hpp>

#include "shell.hpp"
#include "support/catch.hpp"

namespace lockstep::test {

TEST_CASE("topo describes this machine") {
  const shell sh;
  const auto described = nlohmann::json::parse(sh.run("lockstep topo --json --workers 1").out);
  CHECK(described["pus"] >= described["cores"]);
  CHECK(described["workers"] == 1);
  CHECK(described["placement"].size() == 1);
  CHECK_THAT(sh.run("lockstep topo --placement none").out, says("not pinned: the placement is"));
}

TEST_CASE("topo draws the placement and the tree") {
  const auto drawn = shell().run(
      "export HWLOC_SYNTHETIC='pack:2 numa:1 l3:2 core:4 pu:1'; lockstep topo --workers 9");
  CHECK(drawn.out ==
        "Machine  2 packages, 2 NUMA nodes, 4 L3 caches, 16 cores, 16 hardware threads\n"
        "Usable   CPUs 0-15\n"
        "Workers  9, not pinned: the topology is not this machine's\n\n"
        "machine: workers 0-8 on CPUs 0-8\n"
        "├─ package 0, NUMA node 0: workers 0-7 on CPUs 0-7\n"
        "│  ├─ L3 0: workers 0-3 on CPUs 0-3\n"
        "│  └─ L3 1: workers 4-7 on CPUs 4-7\n"
        "└─ package 1, NUMA node 1, L3 2, core 8, CPU 8: worker 8\n");
}

TEST_CASE("topo refuses a file that is no topology") {
  const shell sh;
  sh.write("notes.xml", "<notes/>");
  const auto refused = sh.run("lockstep topo --topology notes.xml");
  CHECK(refused.status == 1);
  CHECK_THAT(refused.err, says("notes.xml"));
}

}  // namespace lockstep::test
