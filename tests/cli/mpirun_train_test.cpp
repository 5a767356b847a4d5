// `train` and `rl train` as several processes. Starting a job takes a while, so there are few.

#include <string>

#include <nlohmann/json.hpp>

#include "shell.hpp"
#include "support/catch.hpp"

namespace lockstep::test {
namespace {

/// Two processes. Each first runs the shell commands `before`, in which `$id` is its number.
std::string as_job(const std::string& arguments, const std::string& before = "true") {
  return shell_word(LOCKSTEP_MPIRUN) + " -n 2 sh -c " +
         shell_word("id=$OMPI_COMM_WORLD_RANK; " + before + "; exec \"$0\" " + arguments +
                    " --workers 1") +
         " " + shell_word(LOCKSTEP_COMMAND);
}

/// It fails to parse if two processes have printed.
nlohmann::json printed_by(const shell::result& done) {
  CAPTURE(done.err);
  REQUIRE(done.status == 0);
  return nlohmann::json::parse(done.out);
}

void write_small_table(const shell& sh) {
  std::string text = "x,y,label\n";
  for (int row = 0; row < 100; ++row) {
    text += std::to_string(row % 7) + "," + std::to_string(row % 11) +
            (row % 7 > row % 11 ? ",a\n" : ",b\n");
  }
  sh.write("t.csv", text);
}

TEST_CASE("a job that loses a process resumes in one, and that one's checkpoint in a job") {
  const shell sh;
  write_small_table(sh);
  const std::string train = "train t.csv --hidden 8 --batch 20 --shards 3 --compress bf16 --json ";
  const std::string saving = train + "--checkpoint c --checkpoint-every 5 --resume --epochs ";
  // It could not end by itself. One process goes down once a checkpoint is there.
  const auto killed = sh.run(as_job(saving + "100M", "echo $$ >pid$id") +
                             " & while kill -0 $! && ! ls c/*.lsc; do sleep 0.01; done; "
                             "kill -KILL $(cat pid1); wait $!");
  REQUIRE(killed.status != 0);
  const std::string last = sh.run("ls c/*.lsc | tr -dc '0-9\\n' | sort -n | tail -1").out;
  const std::size_t epochs = std::stoul(last) / 4 + 3;
  CHECK_THAT(sh.run("lockstep " + saving + std::to_string(epochs)).err, says("resuming from"));

  const std::string more = std::to_string(epochs + 2);
  const auto resumed = sh.run(as_job(saving + more + " --out model$id"));
  CHECK_THAT(resumed.err, says("resuming from"));
  const auto whole = printed_by(sh.run("lockstep " + train + "--out whole --epochs " + more));
  CHECK(printed_by(resumed)["model_hash"] == whole["model_hash"]);
  CHECK(printed_by(resumed)["processes"] == 2);
  CHECK(sh.read("model0") == sh.read("whole"));
  CHECK_FALSE(exists(sh.path() / "model1"));
}

TEST_CASE("a file that one process lacks ends the job, with a message that names both") {
  const shell sh;
  write_small_table(sh);
  std::filesystem::copy(LOCKSTEP_FAULTY_ENVIRONMENT, sh.path() / "env.so");
  const std::string file = GENERATE("t.csv", "env.so");
  const auto refused =
      sh.run(as_job((file == "t.csv" ? "train " : "rl train ") + file, "[ $id = 0 ] || cd /"));
  CHECK(refused.status != 0);
  CHECK_THAT(refused.err, says("lockstep: process 1: ") && says(file));
}

TEST_CASE("a signal to one process stops rl train in all, and it resumes to the same files") {
  const shell sh;
  std::filesystem::copy(LOCKSTEP_FAULTY_ENVIRONMENT, sh.path() / "env.so");
  const std::string train =
      "rl train ./env.so --agents 3 --envs 2 --rollout 8 --hidden 4 --steps 480 --json ";
  const std::string saving = train + "--checkpoint c --resume ";
  const auto stopped = sh.run("export SAVES=1; " +
                              as_job(saving, "[ $id = 0 ] || export FAULT=terminate FAULT_AT=40"));
  CHECK(stopped.status == 1);
  CHECK_THAT(stopped.err, says("lockstep: stopped after update 3, with a checkpoint in 'c'"));

  const auto resumed = sh.run("export SAVES=1; " + as_job(saving + "--out run$id"));
  const auto whole = sh.run("lockstep " + train + "--workers 1 --out whole");
  CHECK(printed_by(resumed)["policy_hash"] == printed_by(whole)["policy_hash"]);
  for (const std::string file : {"/policy.safetensors", "/agents.log", "/curve.svg"}) {
    CHECK(sh.read("run0" + file) == sh.read("whole" + file));
  }
  CHECK_FALSE(exists(sh.path() / "run1"));
}

}  // namespace
}  // namespace lockstep::test
