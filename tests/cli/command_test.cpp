#include <algorithm>
#include <string>

#include <nlohmann/json.hpp>

#include "shell.hpp"
#include "support/catch.hpp"

using namespace lockstep::test;
using nlohmann::json;

TEST_CASE("the summary counts what was merged, and ties go to the earlier name") {
  const shell sh;
  sh.write("g.txt", "c hub\nb hub\na hub\na hub\nhub hub\n");
  const auto [status, out, err] = sh.pagerank("g.txt --top 3");
  CHECK(status == 0);
  CHECK(err.empty());
  CHECK_THAT(out, says("g.txt: directed, 4 vertices, 4 edges (1 self-loop, 1 duplicate merged)"));
  CHECK_THAT(out, says("converged in") && says("  hub\n     2  0.0375") && says("  a\n     3") &&
                      !says("  c\n"));
}

TEST_CASE("--json is one object, whatever bytes the names hold") {
  const shell sh;
  sh.write("g.txt", "1 caf\xe9\n");
  json report = json::parse(
      sh.pagerank("g.txt --json --iterations 1 --damping 0.5 --precision double --top 9").out);
  for (const char* phase : {"load", "prepare", "run"}) CHECK(report["seconds"][phase] >= 0.0);
  report.erase("seconds");
  CHECK(report == json::parse(R"({"vertices": 2, "edges": 1, "directed": true, "supersteps": 1,
      "converged": false, "weighted": false, "self_loops": 0, "merged_duplicates": 0,
      "top": [{"vertex": "caf\ufffd", "value": 0.625}, {"vertex": "1", "value": 0.375}]})"));
}

TEST_CASE("flags choose the direction, the header, the seed and when to stop") {
  const shell sh;
  sh.write("g.txt", "x y\na b\nb a\n");
  const auto report = [&](const std::string& flags) {
    return json::parse(sh.pagerank(flags + " --json").out);
  };
  CHECK(report("g.txt --undirected")["edges"] == 2);
  CHECK(report("g.txt --header --separator space")["vertices"] == 2);
  CHECK(report("g.txt --no-header")["vertices"] == 4);
  CHECK(report("--generate grid:4")["directed"] == false);
  CHECK(report("--generate grid:4 --directed")["directed"] == true);
  CHECK(report("--generate kron:8 --seed 1")["top"] != report("--generate kron:8 --seed 2")["top"]);
  CHECK(report("--generate kron:8 --iterations 300")["supersteps"] == 300);
  CHECK(report("--generate kron:8 --tolerance 0.1")["supersteps"] <
        report("--generate kron:8 --tolerance 1e-5")["supersteps"]);

  const auto unfinished = sh.pagerank("--generate kron:8 --max-iterations 2");
  CHECK(unfinished.status == 0);
  CHECK_THAT(unfinished.err, says("warning: PageRank had not converged after 2 supersteps"));
}

TEST_CASE("the command works in a pipeline") {
  const shell sh;
  for (const std::string files : {"- --output -", "/dev/stdin --output /dev/stdout"}) {
    const auto result =
        sh.run("printf '1 2\\n2 1\\n' | lockstep graph pagerank " + files + " | cat");
    CHECK(result.out == "1\t0.5\n2\t0.5\n");
    CHECK_THAT(result.err, says("2 vertices"));
  }
}

TEST_CASE("--output has the digits of --json, and the same bytes at any worker count") {
  const shell sh;
  const std::string precision = GENERATE("float", "double");
  const std::string job = "--generate kron:14 --output r.tsv --precision " + precision;
  const json best = json::parse(sh.pagerank(job + " --workers 1 --json").out)["top"][0];
  const std::string expected = sh.read("r.tsv");
  CHECK(std::count(expected.begin(), expected.end(), '\n') == 1 << 14);
  CHECK_THAT(expected,
             says(best["vertex"].get<std::string>() + "\t" + best["value"].dump() + "\n"));

  for (const char* workers : {"2", "3 --placement spread", "8 --placement none"}) {
    REQUIRE(sh.pagerank(job + " --workers " + workers).status == 0);
    CHECK((sh.read("r.tsv") == expected));
  }
}

TEST_CASE("--output lists every vertex of a large graph in order") {
  const shell sh;
  REQUIRE(sh.pagerank("--generate grid:520 --iterations 0 --output r.tsv").status == 0);
  CHECK(sh.run("seq 0 270399 > all && cut -f1 r.tsv | cmp - all").status == 0);
}

TEST_CASE("a failure leaves the old output and nothing else") {
  const shell sh;
  sh.write("bad.txt", "1 2\n3\n");
  sh.write("r.tsv", "old");

  const auto bad_input = sh.pagerank("bad.txt --output r.tsv --json");
  CHECK(bad_input.status == 1);
  CHECK(bad_input.out.empty());
  CHECK_THAT(bad_input.err, says("lockstep: bad.txt, line 2: "));

  const auto no_room =
      sh.run("ulimit -f 8; lockstep graph pagerank --generate grid:99 --output r.tsv");
  CHECK(no_room.status == 1);
  CHECK_THAT(no_room.err, says("cannot write r.tsv"));

  CHECK_THAT(sh.pagerank("bad.txt --output absent/r.tsv").err, says("cannot write absent/r.tsv"));
  CHECK_THAT(sh.pagerank("bad.txt --output .").err, says("cannot write ."));
  CHECK(sh.pagerank("--generate grid:2 > /dev/full").status == 1);
  CHECK(sh.pagerank("--generate grid:2 --topology bad.txt").status == 1);
  CHECK(sh.read("r.tsv") == "old");
  CHECK(sh.run("ls -A").out == "bad.txt\nr.tsv\n");
}

TEST_CASE("--output keeps a symbolic link and the file's mode") {
  const shell sh;
  sh.write("data/r.tsv", "old");
  REQUIRE(sh.run("chmod 640 data/r.tsv && ln -s data/r.tsv link").status == 0);
  REQUIRE(sh.pagerank("--generate grid:1 --iterations 0 --output link").status == 0);
  CHECK(sh.read("data/r.tsv") == "0\t1\n");
  CHECK(sh.run("test -L link && stat -c %a data/r.tsv").out == "640\n");
}

TEST_CASE("wrong usage has exit status 2") {
  const shell sh;
  sh.write("g.txt", "1 2\n");
  for (const char* arguments :
       {"", "g.txt other.txt", "g.txt --generate kron:4", "--generate ring:4", "g.txt --nonsense",
        "g.txt --directed --undirected", "g.txt --damping 1.5", "g.txt --damping nan",
        "g.txt --iterations -1", "g.txt --tolerance -1", "g.txt --top x", "g.txt --workers 0",
        "g.txt --precision half", "g.txt --placement near", "g.txt --output ./g.txt",
        "g.txt --json --output -"}) {
    const auto [status, out, err] = sh.pagerank(arguments);
    CAPTURE(arguments);
    CHECK(status == 2);
    CHECK(out.empty());
    CHECK_THAT(err, says("lockstep graph pagerank --help"));
  }
  for (const char* line : {"lockstep", "lockstep graph", "lockstep grpah"}) {
    CHECK(sh.run(line).status == 2);
  }
}

TEST_CASE("help has an example, and the version is the project's") {
  const shell sh;
  for (const std::string command : {"lockstep", "lockstep graph", "lockstep graph pagerank"}) {
    const auto help = sh.run(command + " --help");
    CHECK(help.status == 0);
    CHECK_THAT(help.out, says("Example:\n  lockstep "));
  }
  CHECK(sh.run("lockstep --version").out == "lockstep " LOCKSTEP_VERSION "\n");
}

TEST_CASE("--trace is checked before the work, and written also when the work fails") {
  const shell sh;
  const auto summary = [&](const char* file) { return json::parse(sh.read(file))["lockstep"]; };
  CHECK(sh.pagerank("--generate grid:8 --iterations 7 --trace done.json").status == 0);
  CHECK(!summary("done.json")["series"].empty());
  CHECK(sh.pagerank("--generate grid:8 --output /dev/full --trace failed.json").status == 1);
  CHECK(!summary("failed.json")["series"].empty());

  const auto refused = sh.pagerank("missing.txt --trace nowhere/t.json");
  CHECK(refused.status == 1);
  CHECK_THAT(refused.err, says("nowhere/t.json: its folder does not exist"));
  CHECK(sh.pagerank("--generate grid:8 --trace -").status == 2);
}
