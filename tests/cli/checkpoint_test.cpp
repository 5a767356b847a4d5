#include <string>

#include <nlohmann/json.hpp>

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

TEST_CASE("each subcommand resumes from its checkpoint of version 1") {
  const std::string fit = "train signs.csv --label sign --hidden 2 ";
  const auto [folder, command, figure] = GENERATE_COPY(table<std::string, std::string, std::string>(
      {{"pagerank", "graph pagerank edges.txt --iterations 5", "/top/0/value"},
       {"cdlp", "graph cdlp edges.txt --iterations 3", "/top/0/value"},
       {"louvain", "graph louvain edges.txt", "/modularity"},
       {"leiden", "graph leiden edges.txt", "/modularity"},
       {"fit", fit + "--epochs 3 --batch 8 --shards 2 --compress bf16", "/losses/2"},
       {"federated", fit + "--federated 2 --rounds 4 --sample 1", "/test_loss"},
       {"rl",
        "rl train CartPole-v1 --agents 2 --envs 1 --rollout 4 --epochs 1 --hidden 2 --steps 40",
        "/eval_return"}}));
  CAPTURE(folder);
  const shell sh;
  std::filesystem::copy(LOCKSTEP_STORED_CHECKPOINTS, sh.path(),
                        std::filesystem::copy_options::recursive);
  const auto resumed = sh.run("lockstep " + command + " --json --resume --checkpoint " + folder);
  CHECK_THAT(resumed.err, says("resuming from"));
  REQUIRE(resumed.status == 0);

  // The file may be from another instruction set.
  const nlohmann::json::json_pointer place(figure);
  const auto afresh = nlohmann::json::parse(sh.run("lockstep " + command + " --json").out);
  CHECK(nlohmann::json::parse(resumed.out).at(place).get<double>() ==
        Approx(afresh.at(place).get<double>()).epsilon(1e-4));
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
