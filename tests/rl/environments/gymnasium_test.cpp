// Single steps that were recorded from Gymnasium.
#include <array>
#include <cstddef>
#include <fstream>
#include <sstream>
#include <string>
#include <tuple>
#include <vector>

#include "environments/classic_control.hpp"
#include "support/catch.hpp"
#include "support/outside_data.hpp"

namespace lockstep::rl::detail {
namespace {

/// A line has a case, a state, an action, the next state, its observation, a reward and an ending.
template <class Task, std::size_t Size>
void check_against_gymnasium(double state_tolerance, auto task_in, auto state_of) {
  std::ifstream file(test::outside_data() / "environments" / (Task::name + std::string(".csv")));
  std::string line;
  std::getline(file, line);
  std::size_t rows = 0;
  for (; std::getline(file, line); ++rows) {
    INFO(line);
    std::istringstream fields(line.substr(line.find(',')));
    const auto next = [&] {
      double value = 0;
      REQUIRE(fields.ignore() >> value);
      return value;
    };

    std::array<double, Size> before{};
    for (double& value : before) value = next();
    Task task = std::apply(task_in, before);
    const auto [reward, terminates] = task.step(static_cast<float>(next()));
    const auto near = [&](double margin) { return Approx(next()).epsilon(0).margin(margin); };
    for (const double value : state_of(task)) CHECK(value == near(state_tolerance));
    for (const float value : task.observe()) CHECK(value == near(4e-6));
    CHECK(reward == near(1e-9));
    CHECK(terminates == (next() == 1));
    CHECK(fields.eof());
  }
  CHECK(rows == 300);
}

TEST_CASE("CartPole steps as Gymnasium's does") {
  check_against_gymnasium<cart_pole, 4>(
      1e-9, [](auto... state) { return cart_pole{state...}; },
      [](const cart_pole& task) {
        return std::array{task.x, task.velocity, task.angle, task.rate};
      });
}

TEST_CASE("Pendulum steps as Gymnasium's does") {
  check_against_gymnasium<pendulum, 2>(
      1e-9, [](auto... state) { return pendulum{state...}; },
      [](const pendulum& task) { return std::array{task.angle, task.rate}; });
}

TEST_CASE("Acrobot steps as Gymnasium's does") {
  check_against_gymnasium<acrobot, 4>(
      1e-9, [](auto... state) { return acrobot{{state...}}; },
      [](const acrobot& task) {
        return std::array{task.now.p, task.now.q, task.now.u, task.now.v};
      });
}

TEST_CASE("MountainCarContinuous steps as Gymnasium's does") {
  check_against_gymnasium<mountain_car, 2>(
      1e-7, [](auto... state) { return mountain_car{static_cast<float>(state)...}; },
      [](const mountain_car& task) { return std::array{task.position, task.velocity}; });
}

}  // namespace
}  // namespace lockstep::rl::detail
