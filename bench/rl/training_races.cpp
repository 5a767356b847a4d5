#include <memory>
#include <stdexcept>

#include <fmt/core.h>

#include "races.hpp"

namespace lockstep::bench {
namespace {

rl::ppo_options tuned_with_churn(const std::string& environment, double churn) {
  rl::ppo_options options = rl::tuned_options(environment);
  options.churn = churn;
  return options;
}

std::string name_with_churn(const std::string& environment, double churn) {
  return churn == 0 ? environment : fmt::format("{}/churn:{}", environment, churn);
}

race returns_race(rl_setup& setup, const std::string& environment, double aim, double churn = 0) {
  const std::string name = "returns/" + name_with_churn(environment, churn);
  auto measure = [=, &setup, options = tuned_with_churn(environment, churn),
                  seed = setup.first_seed]() mutable {
    options.seed = seed++;
    const training_run run = train(environment, options, setup.workers);
    setup.scores.add(name, run.score, aim);
    return run.seconds;
  };
  return {name, [=] { return std::vector<contender>{{"Lockstep", measure}}; }, 10};
}

race hash_race(rl_setup& setup, const std::string& environment, double churn) {
  const std::string name = "hash/" + name_with_churn(environment, churn);
  rl::ppo_options options = tuned_with_churn(environment, churn);
  options.seed = setup.first_seed;
  const auto line_up = [=, &setup] {
    const auto first = std::make_shared<std::string>();
    std::vector<contender> contenders;
    for (const std::size_t workers : {1U, 2U, 3U, 8U}) {
      contenders.push_back({fmt::format("workers: {}", workers), [=, &setup] {
                              const training_run run = train(environment, options, workers);
                              if (first->empty()) {
                                *first = run.hash;
                                setup.scores.note(name + " is " + run.hash + " in every run");
                              }
                              if (run.hash != *first) {
                                throw std::runtime_error(name + " depends on the workers");
                              }
                              return run.seconds;
                            }});
    }
    return contenders;
  };
  return {name, line_up, 1};
}

race scaling_race(const std::string& name, const rl::ppo_options& options) {
  const auto on = [=](std::size_t workers) {
    return [=] { return train("Pendulum-v1", options, workers).seconds_per_step(); };
  };
  const auto line_up = [=] {
    return std::vector<contender>{{"2 workers, a step", on(2)}, {"1 worker", on(1), {}, 1.7}};
  };
  return {"scaling/" + name, line_up, 15};
}

}  // namespace

std::vector<race> training_races(rl_setup& setup) {
  std::vector<race> races{scaling_race("rltools-settings", rltools_settings()),
                          scaling_race("tuned", rl::tuned_options("Pendulum-v1")),
                          returns_race(setup, "CartPole-v1", 475),
                          returns_race(setup, "CartPole-v1", 475, 0.1),
                          returns_race(setup, "Pendulum-v1", -200),
                          returns_race(setup, "Acrobot-v1", -100),
                          returns_race(setup, "MountainCarContinuous-v0", 90)};
  for (const rl::environment& world : rl::built_in_environments()) {
    for (const double churn : {0.0, 0.1}) races.push_back(hash_race(setup, world.name, churn));
  }
  return races;
}

}  // namespace lockstep::bench
