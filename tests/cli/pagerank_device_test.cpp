#include <string>

#include <nlohmann/json.hpp>

#include "shell.hpp"
#include "support/catch.hpp"

using namespace lockstep::test;
using nlohmann::json;

TEST_CASE("--device is reported, and the output is the same on any number of devices") {
  const shell sh;
  const std::string job = "--generate kron:10 --output r.tsv --device ";
  const json report = json::parse(sh.pagerank(job + "opencl --json").out);
  REQUIRE(report["devices"].size() == 1);
  CHECK(report["devices"][0]["id"] == "opencl:0");
  CHECK(report["seconds"]["per_superstep"].get<double>() * report["supersteps"].get<double>() ==
        Approx(report["seconds"]["run"].get<double>()));

  const std::string expected = sh.read("r.tsv");
  CHECK_THAT(sh.pagerank(job + "opencl:1,opencl:0").out, says("supersteps on opencl:1, opencl:0:"));
  CHECK((sh.read("r.tsv") == expected));
}

TEST_CASE("a bad --device is refused before the graph is read") {
  const shell sh;
  const auto refuses = [&](const std::string& list, int status, const std::string& reason) {
    CAPTURE(list);
    const auto result = sh.pagerank("absent.txt --device " + list);
    CHECK(result.status == status);
    CHECK_THAT(result.err, says(reason) && !says("absent.txt"));
  };
  for (const char* list : {"''", "opencl:0,", ",opencl:0", "opencl:0,,opencl:1"}) {
    refuses(list, 2, "ids separated by commas");
  }
  refuses("opencl,opencl:0", 2, "names opencl:0 twice");
  refuses("abacus:0", 1, "abacus");
  refuses("opencl:99", 1, "opencl:99");
  refuses("host:0", 1, "has no compiler");
}
