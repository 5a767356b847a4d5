#include <algorithm>
#include <memory>
#include <random>
#include <stdexcept>
#include <string_view>

#include <fmt/core.h>

#include "harness/peer_process.hpp"
#include "races.hpp"

namespace lockstep::bench {
namespace {

/// Skips to the line that starts with `label`.
double number_after(peer_process& peer, std::string_view label) {
  for (;;) {
    const std::string line = peer.read_line();
    if (line.starts_with(label)) return std::stod(line.substr(label.size()));
  }
}

/// Returns once its imports are done, so that they do not run beside another contender.
std::shared_ptr<peer_process> start_script(const std::string& python, const std::string& script) {
  auto peer = std::make_shared<peer_process>(
      std::vector<std::string>{"/usr/bin/env", python, LOCKSTEP_PEER_SCRIPTS "/" + script});
  while (peer->read_line() != "ready") continue;
  return peer;
}

std::vector<contender> pendulum_contenders(rl_setup& setup) {
  constexpr std::size_t episodes = 1000;  // as RLtools' example scores its policy
  const auto ours = [&setup](std::size_t workers, bool is_scored) {
    return [=, &setup, seed = setup.first_seed]() mutable {
      rl::ppo_options options = rltools_settings();
      options.seed = seed++;
      const training_run run = train("Pendulum-v1", options, workers, episodes);
      if (is_scored) setup.scores.add("pendulum: Lockstep's return", run.score);
      return run.seconds_per_step();
    };
  };
  std::vector<contender> contenders{{"Lockstep, a step", ours(setup.workers, true)}};
  if (setup.rltools.empty()) return contenders;

  const auto theirs = [&setup, seed = setup.first_seed]() mutable {
    // Its products are too small for OpenBLAS's threads, which slow it down.
    peer_process peer(
        {"/usr/bin/env", "OPENBLAS_NUM_THREADS=1", setup.rltools, std::to_string(seed++)});
    const double seconds = number_after(peer, "Time:");
    const double steps = number_after(peer, "PPO steps:") * 4 * 1024;
    setup.scores.add("pendulum: RLtools' return", number_after(peer, "Mean return:"));
    return seconds / steps;
  };
  contenders.push_back({"RLtools", theirs, {}, 2});
  contenders.push_back({"Lockstep on one worker", ours(1, false)});
  return contenders;
}

std::vector<contender> solving_contenders(rl_setup& setup) {
  const auto ours = [&setup, seed = setup.first_seed]() mutable {
    rl::ppo_options options = rl::tuned_options("CartPole-v1");
    options.seed = seed++;
    options.target_return = 475;
    const training_run run = train("CartPole-v1", options, setup.workers);
    if (!run.progress.has_reached_target) {
      throw std::runtime_error(fmt::format("seed {} did not solve CartPole", options.seed));
    }
    setup.scores.add("solve: Lockstep's steps", static_cast<double>(run.progress.env_steps));
    return run.seconds;
  };
  std::vector<contender> contenders{{"Lockstep", ours}};
  if (setup.sb3_python.empty()) return contenders;

  const auto theirs = [&setup, peer = start_script(setup.sb3_python, "sb3_peer.py"),
                       seed = setup.first_seed]() mutable {
    peer->write_line(std::to_string(seed++));
    setup.scores.add("solve: Stable-Baselines3's steps", number_after(*peer, "steps"));
    return number_after(*peer, "seconds");
  };
  contenders.push_back({"Stable-Baselines3", theirs, {}, 50});
  return contenders;
}

constexpr std::size_t cart_poles = 1024;
constexpr std::size_t steps_in_round = 200;

/// Random pushes topple a pole in about 22 steps, so this tells that the work was done.
double checked_seconds_per_step(double seconds, double episodes) {
  constexpr double steps = cart_poles * steps_in_round;
  if (steps < 20 * episodes || steps > 27 * episodes) {
    throw std::runtime_error(fmt::format("{} episodes ended in {} steps", episodes, steps));
  }
  return seconds / steps;
}

double step_cart_poles() {
  std::vector<float> actions(cart_poles * steps_in_round);
  std::ranges::generate(actions, [random = std::mt19937(1)]() mutable { return random() % 2; });
  const rl::environment world = rl::find_environment("CartPole-v1");
  const auto batch = world.make(cart_poles, 0);
  rl::batch_state state(world.spaces, cart_poles);
  batch->reset(1, state);

  std::ptrdiff_t episodes = 0;
  const double seconds = seconds_for([&] {
    for (std::size_t step = 0; step < steps_in_round; ++step) {
      batch->step(std::span(actions).subspan(step * cart_poles, cart_poles), state);
      episodes += std::ranges::count(state.has_ended, 1);
    }
  });
  return checked_seconds_per_step(seconds, static_cast<double>(episodes));
}

std::vector<contender> stepping_contenders(const rl_setup& setup) {
  std::vector<contender> contenders{{"Lockstep on one thread, a step", step_cart_poles}};
  if (setup.envpool_python.empty()) return contenders;

  const auto peer = start_script(setup.envpool_python, "envpool_peer.py");
  for (const std::size_t threads : {1U, 2U}) {
    const auto theirs = [=] {
      peer->write_line(fmt::format("{} {} {}", cart_poles, steps_in_round, threads));
      const double episodes = number_after(*peer, "episodes");
      return checked_seconds_per_step(number_after(*peer, "seconds"), episodes);
    };
    contenders.push_back({fmt::format("EnvPool, threads: {}", threads), theirs, {}, 10});
  }
  return contenders;
}

}  // namespace

std::vector<race> peer_races(rl_setup& setup) {
  return {{"pendulum", [&] { return pendulum_contenders(setup); }, 15},
          {"solve", [&] { return solving_contenders(setup); }, 10},
          {"stepping", [&] { return stepping_contenders(setup); }, 21}};
}

}  // namespace lockstep::bench
