#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include <lockstep/rl/environment.hpp>

#include "environments/classic_control.hpp"
#include "environments/task_batch.hpp"
#include "running_batch.hpp"
#include "support/catch.hpp"

namespace lockstep::rl::detail {
namespace {

using test::running_batch;
using test::says;

template <class Task>
Task start_of(std::uint64_t seed, std::size_t instance, std::size_t episode) {
  random_stream random(seed, purpose::episodes, instance, episode);
  return Task::start(random);
}

std::vector<float> seen_in(const auto& task) {
  const auto seen = task.observe();
  return {seen.begin(), seen.end()};
}

/// Follows one instance of a batch with a bare task, for three episodes that all end in one way.
template <class Task>
void check_episodes(ending expected, std::size_t time_limit, const auto& action_for) {
  running_batch run(find_environment(Task::name), 2, 5);
  for (std::size_t episode = 0; episode < 3; ++episode) {
    Task task = start_of<Task>(5, 1, episode);
    std::size_t steps = 0;
    do {
      REQUIRE(run.observation(1) == seen_in(task));
      const float action = action_for(task);
      run.step({0, action});
      REQUIRE(run.state.rewards[1] == static_cast<float>(task.step(action).reward));
      REQUIRE(run.state.has_ended[1] == (run.state.endings[1] != ending::none));
      ++steps;
    } while (!run.state.has_ended[1] && steps <= time_limit);

    CHECK(run.state.endings[1] == expected);
    CHECK((steps == time_limit) == (expected == ending::truncated));
    if (expected == ending::truncated) CHECK(run.last_observation(1) == seen_in(task));
  }
}

TEST_CASE("a time limit truncates, with the true last observation, and a fresh episode follows") {
  check_episodes<cart_pole>(ending::truncated, 500, [](const cart_pole& task) {
    return 0.1 * task.x + 0.3 * task.velocity + 3 * task.angle + task.rate > 0 ? 1.0F : 0.0F;
  });
  check_episodes<pendulum>(ending::truncated, 200, [](const pendulum&) { return 0.5F; });
  check_episodes<acrobot>(ending::truncated, 500, [](const acrobot&) { return 1.0F; });
  check_episodes<mountain_car>(ending::truncated, 999, [](const mountain_car&) { return 0.1F; });
}

TEST_CASE("the end of the task terminates, and a fresh episode follows") {
  check_episodes<cart_pole>(ending::terminated, 500, [](const cart_pole&) { return 1.0F; });
  check_episodes<acrobot>(ending::terminated, 500,
                          [](const acrobot& task) { return task.now.v > 0 ? 2.0F : 0.0F; });
  check_episodes<mountain_car>(ending::terminated, 999, [](const mountain_car& task) {
    return task.velocity < 0 ? -1.0F : 1.0F;
  });
}

/// Terminates when told to, and runs out of time at once.
struct one_chance {
  static constexpr const char* name = "one chance";
  static constexpr std::size_t time_limit = 1;
  static spaces shape() { return {.observations = 1, .choices = 2}; }
  static one_chance start(random_stream&) { return {}; }
  transition step(float action) const { return {0, action == 1}; }
  std::array<float, 1> observe() const { return {}; }
};

TEST_CASE("termination on the last step wins over the time limit") {
  task_batch<one_chance> batch(2);
  batch_state state(one_chance::shape(), 2);
  batch.reset(0, state);
  batch.step(std::array{0.0F, 1.0F}, state);
  CHECK(state.endings == std::vector{ending::truncated, ending::terminated});
}

/// By the Kolmogorov-Smirnov distance, which 2,000 uniform values exceed once in 10,000 times.
template <class Task>
void check_uniform(double low, double high, const auto& value_of) {
  std::vector<double> shares;
  for (std::size_t i = 0; i < 2000; ++i) {
    shares.push_back((value_of(start_of<Task>(3, i / 40, i % 40)) - low) / (high - low));
  }
  std::ranges::sort(shares);
  double distance = 0;
  for (std::size_t i = 0; i < shares.size(); ++i) {
    distance = std::max(distance, std::abs(shares[i] - static_cast<double>(i) / 2000));
  }
  CHECK(distance < 0.05);
  CHECK(shares.front() == Approx(0.005).margin(0.005));
  CHECK(shares.back() == Approx(0.995).margin(0.005));
}

TEST_CASE("episodes start uniformly within Gymnasium's ranges") {
  for (const auto part :
       {&cart_pole::x, &cart_pole::velocity, &cart_pole::angle, &cart_pole::rate}) {
    check_uniform<cart_pole>(-0.05, 0.05, [&](const cart_pole& task) { return task.*part; });
  }
  check_uniform<pendulum>(-pi, pi, [](const pendulum& task) { return task.angle; });
  check_uniform<pendulum>(-1, 1, [](const pendulum& task) { return task.rate; });
  using motion = acrobot::motion;
  for (const auto part : {&motion::p, &motion::q, &motion::u, &motion::v}) {
    check_uniform<acrobot>(-0.1, 0.1, [&](const acrobot& task) { return task.now.*part; });
  }
  check_uniform<mountain_car>(-0.6, -0.4, [](const mountain_car& task) { return task.position; });
  CHECK(start_of<mountain_car>(1, 2, 3).velocity == 0);
}

TEST_CASE("an instance's episodes depend on the seed, but not on the size of its batch") {
  for (const environment& world : built_in_environments()) {
    running_batch few(world, 2);
    running_batch many(world, 9);
    CHECK(few.observation(0) != few.observation(1));
    CHECK(few.observation(0) != running_batch(world, 2, 2).observation(0));
    while (few.steps < 1100) {
      few.wander();
      many.wander();
      REQUIRE(few.observation(1) == many.observation(1));
    }
    few.batch->reset(1, few.state);
    CHECK((few.state == running_batch(world, 2).state));
  }
}

TEST_CASE("a built-in environment resumes exactly") {
  for (const environment& world : built_in_environments())
    test::check_resumption(world, 1100, 2000);
}

TEST_CASE("a batch refuses what it did not save") {
  running_batch run(find_environment("CartPole-v1"), 2);
  std::vector<std::byte> saved = run.batch->save(run.state);

  running_batch other(find_environment("Acrobot-v1"), 2);
  CHECK_THROWS_WITH(other.batch->restore(saved, other.state), says("another environment"));
  running_batch larger(find_environment("CartPole-v1"), 3);
  CHECK_THROWS_WITH(larger.batch->restore(saved, larger.state), says("number of instances"));
  for (std::size_t size = 0; size < saved.size(); ++size) {
    CHECK_THROWS_WITH(run.batch->restore(std::span(saved).first(size), run.state),
                      says("cut short"));
  }
  saved.emplace_back();
  CHECK_THROWS_WITH(run.batch->restore(saved, run.state), says("past its end"));
}

TEST_CASE("the tasks' trigonometry agrees with the C library's over a hundred turns") {
  double worst = 0;
  for (int i = -50'000; i <= 50'000; ++i) {
    const double angle = i * 0.012566;
    const auto [sin, cos] = sin_cos(angle);
    worst = std::max({worst, std::abs(sin - std::sin(angle)), std::abs(cos - std::cos(angle)),
                      std::abs(wrapped(angle) - std::remainder(angle, 2 * pi))});
  }
  CHECK(worst < 1e-13);
}

TEST_CASE("an unknown name is answered with the known ones") {
  CHECK_THROWS_WITH(find_environment("cartpole"), says("'cartpole'") && says("CartPole-v1"));
}

}  // namespace
}  // namespace lockstep::rl::detail
