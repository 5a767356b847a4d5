#include <string>

#include "shell.hpp"
#include "support/catch.hpp"

namespace lockstep::test {
namespace {

const std::string train_briefly =
    "lockstep rl train Pendulum-v1 --agents 3 --envs 2 --rollout 8 --epochs 1 --hidden 4 "
    "--steps 800 --churn 0.3 --eval-episodes 1 ";

/// A run's files, but for the seconds.
std::string timeless(const shell& sh, const std::string& folder) {
  return sh.read(folder + "/policy.safetensors") + sh.read(folder + "/agents.log") +
         sh.read(folder + "/curve.svg") + sh.run("cut -d, -f1,2,4- " + folder + "/metrics.csv").out;
}

}  // namespace

TEST_CASE("rl train resumes to the same files, past a damaged checkpoint and on other workers") {
  const shell sh;
  const std::string resuming = train_briefly + "--checkpoint c --resume --checkpoint-every 5 ";
  REQUIRE(sh.run(train_briefly + "--out whole").status == 0);
  const auto first = sh.run(resuming + "--workers 1");
  REQUIRE(first.status == 0);
  CHECK_THAT(first.err, !says("resuming"));

  const auto second =
      sh.run("truncate -s 99 $(ls c/*.lsc | tail -1); " + resuming + "--workers 3 --out resumed");
  CHECK(second.status == 0);
  CHECK_THAT(second.err, says("is damaged") && says("resuming from"));
  CHECK(timeless(sh, "resumed") == timeless(sh, "whole"));

  const auto other = sh.run(resuming + "--seed 1 --out whole");
  CHECK(other.status == 1);
  CHECK_THAT(other.err, says("seed is '0' there and '1' here"));
  CHECK_THAT(sh.run(train_briefly + "--checkpoint c").err, says("of an earlier run"));
  CHECK(timeless(sh, "resumed") == timeless(sh, "whole"));
}

TEST_CASE("a signal writes a checkpoint, which belongs to that build of the environment") {
  const shell sh;
  std::filesystem::copy(LOCKSTEP_FAULTY_ENVIRONMENT, sh.path() / "env.so");
  const std::string train =
      "lockstep rl train ./env.so --workers 1 --agents 2 --envs 2 --rollout 8 --hidden 4 "
      "--steps 320 ";
  CHECK_THAT(sh.run(train + "--checkpoint c").err, says("`save` and `restore`"));
  CHECK_FALSE(exists(sh.path() / "c"));

  const std::string resuming = "export SAVES=1; " + train + "--checkpoint c --resume ";
  const auto stopped = sh.run("export FAULT=terminate FAULT_AT=70; " + resuming);
  CHECK(stopped.status == 1);
  CHECK_THAT(stopped.err, says("stopped after update 3, with a checkpoint in 'c'"));
  CHECK_THAT(sh.run(resuming + "--out resumed").err, says("checkpoint-0000000003.lsc"));
  sh.run(train + "--out whole");
  CHECK(timeless(sh, "resumed") == timeless(sh, "whole"));
  CHECK_THAT(sh.run("echo >>env.so; " + resuming).err, says("the environment's file is"));
}

TEST_CASE("the checkpoint flags are checked") {
  const shell sh;
  for (const char* flags :
       {"--resume", "--checkpoint-every 5", "--checkpoint ''",
        "--checkpoint c --checkpoint-every 0", "--checkpoint c --checkpoint-every s",
        "--checkpoint c --checkpoint-every 1.5"}) {
    const auto refused = sh.run(train_briefly + flags);
    CHECK(refused.status == 2);
    CHECK_THAT(refused.err, says("--checkpoint"));
  }
  CHECK(sh.run(train_briefly + "--checkpoint c --checkpoint-every 0.000001s; ls c/*.lsc").status ==
        0);
}

}  // namespace lockstep::test
