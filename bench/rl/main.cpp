// PPO and its environments, beside RLtools, Stable-Baselines3 and EnvPool.

#include <cstdio>
#include <exception>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include "races.hpp"

namespace lockstep::bench {
namespace {

void say_if_left_out(const std::string& path, const char* peer, const char* flag) {
  if (path.empty()) fmt::print(stderr, "Timing without {}; to race it, pass {}.\n", peer, flag);
}

int rl_main(int argc, char** argv) {
  rl_setup setup;
  CLI::App flags("Races PPO against RLtools and Stable-Baselines3, and CartPole against EnvPool.");
  flags.add_option("--rltools", setup.rltools,
                   "RLtools' PPO example for Pendulum, built as docs/benchmarks.md says");
  flags.add_option("--sb3", setup.sb3_python, "A Python that can import stable_baselines3");
  flags.add_option("--envpool", setup.envpool_python, "A Python that can import envpool");
  flags.add_option("--workers", setup.workers, "Lockstep's workers (default: one a core)");
  flags.add_option("--seed", setup.first_seed, "The first round's seed (default: 1)");
  flags.footer("Example: ./dev bench rl --sb3 ../venv/bin/python --only 'solve|returns'");

  const int status = run_races(flags, argc, argv, [&] {
    say_if_left_out(setup.rltools, "RLtools", "--rltools PROGRAM");
    say_if_left_out(setup.sb3_python, "Stable-Baselines3", "--sb3 PYTHON");
    say_if_left_out(setup.envpool_python, "EnvPool", "--envpool PYTHON");
    std::vector<race> races;
    for (const auto& some : {peer_races(setup), straggler_races(), training_races(setup)}) {
      races.insert(races.end(), some.begin(), some.end());
    }
    return races;
  });
  if (status == 0) setup.scores.print();
  return status;
}

}  // namespace
}  // namespace lockstep::bench

int main(int argc, char** argv) try {
  return lockstep::bench::rl_main(argc, argv);
} catch (const std::exception& failure) {
  std::fprintf(stderr, "error: %s\n", failure.what());
  return 1;
}
