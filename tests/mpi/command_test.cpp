// The `lockstep` command under a launcher.

#include <cstdlib>

#include <nlohmann/json.hpp>

#include <lockstep/mpi.hpp>

#include "mpi/launching.hpp"

namespace {

using lockstep::test::mpirun;
using lockstep::test::occurrences;
using lockstep::test::says;
using lockstep::test::shell;

std::string the_command() { return lockstep::test::shell_word(LOCKSTEP_COMMAND) + " "; }

/// Three processes, each through a script that prints its status.
shell::result run_three(const shell& place, const std::string& arguments) {
  place.write("wrapper", the_command() + arguments + "; echo status $?\n");
  return place.run(mpirun(3) + "sh wrapper");
}

}  // namespace

TEST_CASE("a command for one process is refused once, and all exit with 2") {
  const shell place;
  const auto ended = run_three(place, "graph generate kron:4 --output graph.txt");
  CHECK(occurrences(ended.err, "lockstep: ") == 1);
  CHECK_THAT(ended.err,
             says("lockstep: 'generate' works in one process") && says("LOCKSTEP_MPI=0"));
  CHECK(occurrences(ended.out, "status 2") == 3);
  CHECK(!std::filesystem::exists(place.path() / "graph.txt"));
}

TEST_CASE("one process's error is printed once, and all exit with its status") {
  const auto ended =
      run_three(shell(), "probe --trace $(test $OMPI_COMM_WORLD_RANK != 1 || echo no/)t");
  CHECK(occurrences(ended.err, "lockstep: ") == 1);
  CHECK_THAT(ended.err, says("lockstep: process 1: cannot write the trace"));
  CHECK(occurrences(ended.out, "status 1") == 3);
}

TEST_CASE("probe measures between nodes, and each process has a trace of its own") {
  const shell place;
  const auto ended =
      place.run(mpirun(3) + the_command() +
                "probe --json --no-devices --workers 1 --bytes 65536 --trace t.json");
  INFO(ended.err);
  REQUIRE(ended.status == 0);
  const nlohmann::json nodes = nlohmann::json::parse(ended.out).at("nodes");
  CHECK(nodes.at("processes") == 3);
  REQUIRE(nodes.at("links").size() == 2);
  CHECK(nodes["links"][1].at("process") == 2);
  CHECK(nodes["links"][1].at("latency_ns") > 0);
  CHECK(nodes["links"][1].at("gb_per_s") > 0);
  CHECK(place.run("ls").out == "t.process0.json\nt.process1.json\nt.process2.json\n");
}

TEST_CASE("MPI is loaded only for one of several tasks") {
  // A copy of the command has no module beside it, so it says when it wants one.
  const shell place;
  REQUIRE(place.run("mkdir bin && cp " + the_command() + "bin/").status == 0);
  const auto with = [&](const std::string& variables) {
    return place.run(variables + " bin/lockstep --version");
  };
  for (const char* alone :
       {"", "SLURM_NTASKS=4 SLURM_PROCID=0", "SLURM_STEP_NUM_TASKS=1 SLURM_PROCID=0",
        "OMPI_COMM_WORLD_SIZE=1 OMPI_COMM_WORLD_RANK=0 SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=0",
        "PMI_SIZE=many PMI_RANK=0", "LOCKSTEP_MPI=0 PMI_SIZE=4 PMI_RANK=0"}) {
    CAPTURE(alone);
    CHECK(with(alone).status == 0);
  }
  for (const char* several : {"OMPI_COMM_WORLD_SIZE=4 OMPI_COMM_WORLD_RANK=0",
                              "PMI_SIZE=4 PMI_RANK=0", "SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=0"}) {
    CAPTURE(several);
    const auto ended = with(several);
    CHECK(ended.status == 1);
    CHECK_THAT(ended.err, says(" is 4)") && says("mpi_bridge.so is missing"));
  }
  CHECK_THAT(with("LOCKSTEP_MPI=yes").err, says("set it to 0"));
  CHECK_THAT(place.run("ldd bin/lockstep").out, says("libc.so") && !says("libmpi"));
}

TEST_CASE("a launcher that MPI does not understand is refused") {
  const auto ended =
      shell().run(mpirun(1) + "env OMPI_COMM_WORLD_SIZE=4 " + the_command() + "probe");
  CHECK(ended.status == 1);
  CHECK_THAT(ended.err, says("MPI sees 1 process"));
}

TEST_CASE("the child of an MPI program runs alone") { lockstep::test::check_job(2, "parent"); }

TEST_CASE("... through a shell", "[.][parent]") {
  const lockstep::process_group pair = lockstep::mpi::join();
  const auto ended = shell().run("lockstep topo");
  CHECK(ended.err.empty());
  CHECK(ended.status == 0);
}
