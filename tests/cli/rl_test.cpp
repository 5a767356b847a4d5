#include <algorithm>
#include <csignal>
#include <string>

#include <nlohmann/json.hpp>

#include "shell.hpp"
#include "support/catch.hpp"

namespace lockstep::test {
namespace {

/// Has env.so, and the files of version 1 in v1/.
class rl_shell : public shell {
 public:
  rl_shell() {
    std::filesystem::copy(LOCKSTEP_FAULTY_ENVIRONMENT, path() / "env.so");
    std::filesystem::copy(LOCKSTEP_STORED_RUN, path() / "v1");
  }

  result rl(const std::string& arguments) const { return run("lockstep rl " + arguments); }

  nlohmann::json report(const std::string& arguments) const {
    const result done = rl(arguments + " --json");
    CAPTURE(arguments, done.err);
    REQUIRE(done.status == 0);
    return nlohmann::json::parse(done.out);
  }

  /// Ten updates of 32 steps.
  result train_with_fault(const std::string& fault, int step) const {
    return run("export FAULT=" + fault + " FAULT_AT=" + std::to_string(step) +
               "; lockstep rl train ./env.so --workers 1 --out d --json" + tiny + " --steps 320");
  }

  /// The files in d/, with their checksums.
  std::string fingerprint() const { return run("cd d && ls -A | xargs cksum").out; }

  static constexpr const char* tiny = " --agents 2 --envs 2 --rollout 8 --epochs 1 --hidden 4";
};

std::string brief_run(const std::string& environment) {
  return "train " + environment + rl_shell::tiny + " --steps 640 ";
}

}  // namespace

TEST_CASE("rl train draws a curve, and saves a run that rl eval scores alike") {
  const rl_shell sh;
  const auto shown = sh.rl(brief_run("CartPole-v1"));
  CHECK(shown.err.empty());
  CHECK_THAT(shown.out, says("Mean return") && says("640 steps and 20 updates"));

  const auto trained = sh.report(brief_run("CartPole-v1") + "--out new/d --own-threads");
  CHECK_THAT(shown.out, says(trained["policy_hash"]));
  CHECK(trained["env_steps"] == 640);
  CHECK(trained["steps_per_second"] == Approx(640 / trained["train_seconds"].get<double>()));
  CHECK(sh.run("ls -A new/d").out ==
        "agents.log\ncurve.svg\nmetrics.csv\npolicy.safetensors\nsettings.json\n");
  CHECK(nlohmann::json::parse(sh.read("new/d/settings.json"))["settings"] == trained["settings"]);
  CHECK(sh.run("cut -d, -f1,2,15- new/d/metrics.csv | sed -n '1p;$p' | cut -c-28")
            .out.starts_with("updates,env_steps,learning_r\n20,640,"));

  for (const std::string place : {"new/d", "new/d/policy.safetensors"}) {
    const auto scored = sh.report("eval " + place);
    CHECK(scored["eval_return"] == trained["eval_return"]);
    CHECK(scored["policy_hash"] == trained["policy_hash"]);
  }
  CHECK(sh.report("eval new/d --episodes 7")["returns"].size() == 7);
  CHECK_THAT(sh.rl("eval new/d --env Pendulum-v1").err,
             says("is for 4 observations and 2 choices, but Pendulum-v1 has 3 observations"));
  CHECK_THAT(sh.run("truncate -s -1 new/d/*.safetensors; lockstep rl eval new/d").err,
             says("new/d/policy.safetensors: it is cut short"));
}

TEST_CASE("every setting has a flag, and rl list has the defaults") {
  const rl_shell sh;
  const auto expected = nlohmann::json::parse(R"({
      "seed": 3, "steps": 150, "target_return": -5.5, "agents": 3, "envs": 2, "rollout": 9,
      "quorum": 0.9, "churn": 0.2, "epochs": 2, "batch": 11, "hidden": [5, 3], "activation": "relu",
      "lr": 0.002, "anneal": false, "gamma": 0.8, "gae_lambda": 0.7, "clip": 0.3, "value_weight": 0.6,
      "entropy_weight": 0.01, "max_gradient_norm": 4, "normalise_observations": false,
      "normalise_rewards": true, "initial_deviation": 0.4, "noise_correlation": 0.1})");
  CHECK(
      sh.report("train ./env.so --workers 1 --seed 3 --steps 1.5e2 --target-return -5.5 "
                "--agents 3 --envs 2 --rollout 9 --quorum 0.9 --churn 0.2 --epochs 2 --batch 11 "
                "--hidden 5,3 --activation relu --lr 2e-3 --no-anneal --gamma 0.8 --gae-lambda 0.7 "
                "--clip 0.3 --value-weight 0.6 --entropy-weight 0.01 --max-gradient-norm 4 "
                "--no-normalise-observations --normalise-rewards --initial-deviation 0.4 "
                "--noise-correlation 0.1")["settings"] == expected);

  const auto listed = sh.report("list")["environments"];
  REQUIRE(listed.size() == 4);
  const auto used = sh.report("train CartPole-v1 --steps 0.001k --epochs 1")["settings"];
  auto defaults = listed[0]["defaults"];
  defaults.update({{"steps", 1}, {"epochs", 1}});
  CHECK(used == defaults);
  CHECK_THAT(sh.rl("list").out, says("MountainCarContinuous-v0") && says("--noise-correlation"));
}

TEST_CASE("a wrong setting has exit status 2, and names its flag") {
  const rl_shell sh;
  for (const std::string setting :
       {"--steps 1.5", "--steps -1", "--steps 1e30", "--agents 0", "--hidden 64,", "--hidden 0",
        "--activation gelu", "--lr nan", "--lr 0", "--quorum 2", "--anneal --no-anneal"}) {
    const auto refused = sh.rl("train CartPole-v1 --out d --gamma 0.5 " + setting);
    CAPTURE(setting);
    CHECK(refused.status == 2);
    CHECK_THAT(refused.err, says(setting.substr(0, setting.find(' '))) && !says("--gamma"));
  }
  CHECK_FALSE(std::filesystem::exists(sh.path() / "d"));
  for (const char* arguments : {"", "train", "eval", "train ./env.so --envs 1M --rollout 1M"}) {
    CHECK(sh.rl(arguments).status == 2);
  }
  CHECK_THAT(sh.rl("train cartpole").err, says("did you mean CartPole-v1?"));
  CHECK_THAT(sh.rl("train Pendelum-v0").err, says("did you mean Pendulum-v1?"));
  CHECK_THAT(sh.rl("train Pong").err, says("choose CartPole-v1, "));
}

TEST_CASE("a log replays to the same policy, and refuses flags that contradict it") {
  const rl_shell sh;
  const auto first = sh.report(brief_run("CartPole-v1") + "--churn 0.3 --quorum 0.5 --out d");
  REQUIRE(first["joins"] > 0);
  sh.run(R"((printf '\357\273\277'; sed 's/$/ \r/' d/agents.log) > windows.log)");
  for (const std::string log : {"d --workers 3", "windows.log --workers 1 --churn 3e-1"}) {
    const auto again = sh.report("train CartPole-v1 --replay " + log);
    CHECK(again["replay_matches"] == true);
    for (const char* key : {"policy_hash", "joins", "leaves"}) CHECK(again[key] == first[key]);
  }
  CHECK_THAT(sh.rl("train CartPole-v1 --replay d --seed 1").err, says("--seed is 1 here, but 0"));
  CHECK_THAT(sh.rl("train Acrobot-v1 --replay d").err, says("a log of CartPole-v1"));

  const std::string before = sh.fingerprint();
  CHECK_THAT(
      sh.run("rm d/*.svg d/policy*; lockstep rl train CartPole-v1 --replay d --out ./d/").out,
      says("which matches the log"));
  CHECK(sh.fingerprint() == before);
}

TEST_CASE("a log of version 1 still replays, and another hash is a failure") {
  const rl_shell sh;
  const auto replayed = sh.rl("train CartPole-v1 --replay v1 --out d --json");
  CHECK(replayed.status == 1);
  CHECK_THAT(replayed.err, says("but the log has 0123456789abcdef"));
  const auto report = nlohmann::json::parse(replayed.out);
  CHECK(report["settings"] == nlohmann::json::parse(sh.read("v1/settings.json"))["settings"]);
  CHECK(report["env_steps"] == 2 * (8 + 5 + 8 + 8 + 8 + 8));
  CHECK(report["replay_matches"] == false);
  CHECK(sh.run("grep ^update d/agents.log").out == sh.run("grep ^update v1/agents.log").out);

  sh.rl("train CartPole-v1 --replay v1 --out v1");
  CHECK(sh.run("diff -r v1 " + shell_word(LOCKSTEP_STORED_RUN)).status == 0);
}

TEST_CASE("a damaged log is refused, with the place and the cause") {
  const rl_shell sh;
  for (const auto& [edit, cause] :
       {std::pair{"1s/1/2/", "bad.log, line 1: its format is version 2"},
        {"1d", "line 1: an agents' log"},
        {"s/^envs 2/envs two/", "line 7: envs takes a whole number"},
        {"s/^envs 2/envs 0/", "bad.log: envs must be"},
        {"/^envs/p", "line 8: envs is given twice"},
        {"/^lr/d", "no 'lr' line"},
        {"s/left/went/", "line 32: update takes one of"},
        {"s/0 left/9 left/", "bad.log: event 5"},
        {"$d", "cut short"}}) {
    const auto refused = sh.run(std::string("sed '") + edit + "' v1/agents.log > bad.log; " +
                                "lockstep rl train CartPole-v1 --replay bad.log");
    CHECK(refused.status == 1);
    CHECK_THAT(refused.err, says(cause));
  }
  sh.write("long.log", std::string(100'000, '#'));
  CHECK_THAT(sh.rl("train CartPole-v1 --replay long.log").err, says("line 1: it is too long"));
}

TEST_CASE("rl eval loads no shared object but the very one that was trained on") {
  const rl_shell sh;
  const auto trained = sh.report(brief_run("./env.so") + "--out d --workers 1");
  const auto at_home = sh.run("cd d && lockstep rl eval . --workers 1");
  CHECK(at_home.status == 0);
  CHECK_THAT(at_home.err, says("loading /") && says("/env.so"));
  CHECK_THAT(sh.rl("eval d/policy.safetensors").err, says("name its shared object with --env"));

  const auto replaced = sh.run("mv env.so moved.so && cp moved.so env.so && lockstep rl eval d");
  CHECK(replaced.status == 2);
  CHECK_THAT(replaced.err, says("moved, changed or copied") && !says("loading /"));
  CHECK(sh.report("eval d --env moved.so --workers 1")["eval_return"] == trained["eval_return"]);
  CHECK(sh.report("train moved.so --replay d --workers 1")["replay_matches"] == true);

  CHECK_THAT(sh.run("cp v1/settings.json d; lockstep rl eval d").err,
             says("trained on /elsewhere/my_env.so"));
  sh.write("d/settings.json", R"({"version": 2})");
  CHECK_THAT(sh.rl("eval d").err, says("d/settings.json: its format is version 2"));
}

TEST_CASE("a dropped agent is reported, and the rest go on") {
  const rl_shell sh;
  const auto trained = sh.train_with_fault("error", 70);
  CHECK(trained.status == 0);
  CHECK_THAT(trained.err, says("dropped at update 2: ") && says("the simulator fell over"));
  CHECK(nlohmann::json::parse(trained.out)["leaves"] == 1);
  CHECK(sh.report("train ./env.so --replay d --workers 1")["replay_matches"] == true);
}

TEST_CASE("a NaN keeps the last good policy, or an earlier run if there is none") {
  const rl_shell sh;
  const auto late = sh.train_with_fault("nan", 100);
  CHECK(late.status == 1);
  CHECK(late.out.empty());
  CHECK_THAT(late.err, says("NaN") && says("after 3 updates, is in d"));
  CHECK_THAT(sh.read("d/agents.log"), says(sh.report("eval d --workers 1")["policy_hash"]));

  const std::string before = sh.fingerprint();
  CHECK(sh.train_with_fault("nan", 1).status == 1);
  CHECK_THAT(
      sh.run("ulimit -f 8; lockstep rl train CartPole-v1 --steps 1 --epochs 1 --hidden 64,64 "
             "--out d")
          .err,
      says("cannot write d/policy.safetensors"));
  CHECK(sh.fingerprint() == before);
}

TEST_CASE("an unwritable folder is an error before training") {
  const rl_shell sh;
  const std::string obstacle = GENERATE("touch d", "mkdir -p d/curve.svg");
  sh.run(obstacle);
  const auto refused = sh.train_with_fault("insist", 1);
  CHECK(refused.status == 1);
  CHECK_THAT(refused.err, says("choose another --out\n"));
}

TEST_CASE("a signal stops training and saves it, and a second kills") {
  const rl_shell sh;
  for (const char* signal : {"interrupt", "terminate"}) {
    const auto stopped = nlohmann::json::parse(sh.train_with_fault(signal, 70).out);
    CHECK(stopped["stopped"] == true);
    CHECK(stopped["updates"] == 3);
    CHECK(sh.report("train ./env.so --replay d --workers 1")["policy_hash"] ==
          stopped["policy_hash"]);
  }
  CHECK(sh.read("d/earlier-1/policy.safetensors") == sh.read("d/policy.safetensors"));
  CHECK_FALSE(std::filesystem::exists(sh.path() / "d/earlier-2"));
  sh.run(std::string("export FAULT=hang-up FAULT_AT=70; lockstep rl train ./env.so --workers 1 "
                     "--eval-episodes 1 --out hung") +
         rl_shell::tiny);
  CHECK(std::filesystem::exists(sh.path() / "hung/policy.safetensors"));
  sh.run(std::string("mkfifo p; exec 3<>p 4>p 3<&-; export FAULT=interrupt FAULT_AT=70; "
                     "lockstep rl train ./env.so --workers 1 --out unheard 2>&4") +
         rl_shell::tiny);
  CHECK(std::filesystem::exists(sh.path() / "unheard/policy.safetensors"));

  const std::string before = sh.fingerprint();
  const auto killed = sh.train_with_fault("insist", 70);
  CHECK(killed.status == 128 + SIGTERM);
  CHECK_THAT(killed.err, says("stopping after this update; a second signal"));
  CHECK(sh.fingerprint() == before);
}

TEST_CASE("the picture keeps a name as text, and stays small on a long run") {
  const rl_shell sh;
  sh.run(R"sh(mv env.so "$(printf '<b>&\001\351.so')")sh");
  sh.report(
      "train ./*.so --workers 1 --agents 1 --envs 1 --rollout 4 --epochs 1 --hidden none "
      "--steps 12k --out d");
  const std::string picture = sh.read("d/curve.svg");
  CHECK_THAT(picture, says("/&lt;b&gt;&amp; \uFFFD.so</text>"));
  CHECK(picture.size() < 20'000);
  CHECK(std::ranges::count(sh.read("d/metrics.csv"), '\n') == 3001);
}

TEST_CASE("rl train warns if no episode of a user's environment has ended") {
  const rl_shell sh;
  const std::string train = "train ./env.so --agents 1 --envs 1 --rollout 2 --hidden 2 --steps ";
  CHECK_THAT(sh.rl(train + "2").err, says("no episode ended"));
  CHECK_THAT(sh.rl(train + "8").err, !says("no episode ended"));
}

}  // namespace lockstep::test
