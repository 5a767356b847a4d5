#include <algorithm>
#include <set>
#include <string>

#include <nlohmann/json.hpp>

#include "shell.hpp"
#include "support/catch.hpp"

namespace lockstep::test {

TEST_CASE("devices lists what there is, and why the rest is unusable") {
  const shell sh;
  sh.write("lockstep-junk.so", "junk");
  const std::string command =
      "export LOCKSTEP_HOST_DEVICES=3 LOCKSTEP_PLUGIN_PATH=$PWD; lockstep devices";
  const auto listed = sh.run(command + " --json");
  REQUIRE(listed.status == 0);
  const auto report = nlohmann::json::parse(listed.out);
  CHECK(std::ranges::count_if(report["devices"], [](const auto& each) {
          return each["plugin"] == "host" && each["id"] != "" && each["name"] != "";
        }) == 3);
  CHECK_THAT(report["unusable"][0]["reason"], says("cannot be loaded"));
  CHECK_THAT(sh.run(command).out, says("host:2    Host memory 2") && says("lockstep-junk.so"));
  CHECK_THAT(sh.run("lockstep devices").out, !says("junk"));

  const auto refused = sh.run("lockstep devices host:2");
  CHECK(refused.status == 1);
  CHECK_THAT(refused.err, says("the last is host:1"));
}

TEST_CASE("every device of every plug-in conforms") {
  const auto checked =
      shell().run("export POCL_DEVICES='pthread pthread'; lockstep devices --check --json");
  INFO(checked.out << checked.err);
  REQUIRE(checked.status == 0);
  const auto report = nlohmann::json::parse(checked.out);
  std::set<std::string> passed;
  for (const auto& device : report["devices"]) {
    for (const auto& check : device["checks"]) {
      if (check["result"] != "passed") continue;
      passed.insert(device["id"].get<std::string>() + " " + check["name"].get<std::string>());
    }
  }
  CHECK(passed.contains("host:1 float16 reductions"));
#ifdef LOCKSTEP_HAS_OPENCL
  CHECK(passed.contains("opencl:1 kernel grids"));
  CHECK(passed.contains("opencl:0 copies between devices"));
#endif
}

TEST_CASE("devices --check exits with 1 when a check fails") {
  const auto checked = shell().run(
      "cp " + shell_word(LOCKSTEP_MOCK_PLUGIN) +
      " lockstep-sloppy.so; export LOCKSTEP_PLUGIN_PATH=$PWD; lockstep devices --check sloppy:0");
  CHECK(checked.status == 1);
  CHECK_THAT(checked.out, says("failed  float32 reductions: after the "));
  CHECK_THAT(checked.err, says("4 checks failed"));
}

}  // namespace lockstep::test
