#include <array>
#include <cstdint>
#include <cstring>
#include <functional>
#include <set>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

#include <lockstep/rl/environment_of.hpp>

#include "running_batch.hpp"
#include "support/catch.hpp"

namespace lockstep::rl {
namespace {

using test::running_batch;
using test::says;
using flags = std::vector<std::uint8_t>;

/// Walks as far as it is told, and terminates at `goal`.
class walker {
 public:
  explicit walker(float goal) : goal_(goal) {}

  void reset(std::uint64_t seed, scene& out) {
    seen_ = {0, static_cast<float>(seed % 1'000'000)};
    out.report({.observation = seen_});
  }

  void step(const action& act, scene& out) {
    seen_[0] += act.values[0];
    out.report({.observation = seen_,
                .reward = seen_[0],
                .ending = seen_[0] >= goal_ ? ending::terminated : ending::none});
  }

  std::vector<std::byte> save() const {
    const std::span bytes = std::as_bytes(std::span(seen_));
    return {bytes.begin(), bytes.end()};
  }
  void restore(std::span<const std::byte> saved) {
    std::memcpy(&seen_, saved.data(), sizeof seen_);
  }

 private:
  float goal_;
  std::array<float, 2> seen_{};
};

environment walk(float goal, std::size_t time_limit) {
  return environment_of<walker>({"walk", {.observations = 2, .low = {0}, .high = {9}}, time_limit},
                                goal);
}

TEST_CASE("a single entity's ending resets it, and termination wins over the time limit") {
  running_batch run(walk(5, 2), 3);
  const std::vector<float> start = run.observation(1);
  run.step({5, 1, 1});
  CHECK(run.state.endings == std::vector{ending::terminated, ending::none, ending::none});
  CHECK(run.state.has_ended == flags{1, 0, 0});
  run.step({1, 1, 4});
  CHECK(run.state.endings == std::vector{ending::none, ending::truncated, ending::terminated});
  CHECK(run.state.rewards == std::vector<float>{1, 2, 5});
  CHECK(run.last_observation(1) == std::vector<float>{2, start[1]});
  CHECK(run.observation(1)[0] == 0);
  CHECK(run.state.is_live == flags{1, 1, 1});
}

TEST_CASE("every episode has a seed of its own, whatever the size of the batch") {
  running_batch few(walk(1, 0), 2);
  running_batch many(walk(1, 0), 3);
  std::set<float> seeds;
  for (int episode = 0; episode < 10; ++episode) {
    CHECK(few.observation(1) == many.observation(1));
    seeds.insert({few.observation(0)[1], few.observation(1)[1]});
    few.step({1, 1});
    many.step({1, 1, 0});
  }
  CHECK(seeds.size() == 20);
}

TEST_CASE("a class with save and restore resumes exactly, time limit and seeds included") {
  test::check_resumption(walk(100, 7), 17, 30);
}

/// Does what the test says. A reset is step 0.
struct scripted {
  using script = std::function<void(int step, std::span<const action>, scene&)>;

  explicit scripted(script lines) : play(std::move(lines)) {}
  void reset(std::uint64_t, scene& out) { play(steps = 0, {}, out); }
  void step(std::span<const action> actions, scene& out) { play(++steps, actions, out); }

  script play;
  int steps = 0;
};

environment stage(scripted::script lines, std::size_t time_limit = 0) {
  const spaces shape{.observations = 1, .choices = 2, .entities = 3, .has_masks = true};
  return environment_of<scripted>({"stage", shape, time_limit}, std::move(lines));
}

void appear(scene& out, std::uint64_t id, ending end = ending::none) {
  const auto number = static_cast<float>(id % 100);
  out.report({.id = id, .observation = std::array{number}, .reward = -number, .ending = end});
}

TEST_CASE("an entity keeps its row, and a newcomer may take one in the step that frees it") {
  constexpr std::uint64_t huge = UINT64_MAX;  // it ends in 15
  std::vector<std::pair<std::uint64_t, std::size_t>> acted;
  running_batch run(stage([&](int step, std::span<const action> actions, scene& out) {
                      acted.clear();
                      for (const action& each : actions) acted.emplace_back(each.id, each.choice);
                      appear(out, huge);
                      if (step > 0) appear(out, 3);
                      if (step < 2) appear(out, 9, step == 1 ? ending::truncated : ending::none);
                      appear(out, 7);
                    }),
                    1);
  CHECK(run.state.observations == std::vector<float>{7, 9, 15});
  run.step({0, 0, 0});
  CHECK(run.state.observations == std::vector<float>{7, 3, 15});
  CHECK(run.state.rewards == std::vector<float>{-7, -9, -15});
  CHECK(run.state.endings == std::vector{ending::none, ending::truncated, ending::none});
  CHECK(run.last_observation(1)[0] == 9);
  run.step({1, 0, 1});
  CHECK(acted == decltype(acted){{3, 0}, {7, 1}, {huge, 1}});
  CHECK_FALSE(run.state.has_ended[0]);
}

TEST_CASE("an episode goes on while nobody is live, and an id may come back") {
  running_batch run(
      stage(
          [](int step, std::span<const action>, scene& out) {
            if (step % 3 == 1) {
              out.report({.id = 4, .observation = std::array{4.0F}, .allowed = flags{0, 1}});
            }
            if (step % 3 == 2) out.report({.id = 4, .ending = ending::terminated});
          },
          6),
      1);
  for (int step = 1; step <= 12; ++step) {
    run.wander();
    CHECK(run.state.is_live == flags{step % 3 == 1, 0, 0});
    CHECK(run.state.allowed == flags{step % 3 != 1, 1, 1, 1, 1, 1});
    CHECK(run.state.endings[0] == (step % 3 == 2 ? ending::terminated : ending::none));
    CHECK(run.state.has_ended[0] == (step % 6 == 0));
  }
}

TEST_CASE("the episode's ending is that of each entity without its own") {
  const ending how = GENERATE(ending::none, ending::terminated, ending::truncated);
  running_batch run(stage(
                        [&](int step, std::span<const action>, scene& out) {
                          out.report({.id = 1,
                                      .observation = std::array{static_cast<float>(step)},
                                      .allowed = flags{step == 0, 0}});
                          appear(out, 2, step == 1 ? ending::terminated : ending::none);
                          if (step == 0) return;
                          out.end_episode(how);
                          appear(out, 3);
                        },
                        1),
                    1);
  run.wander();
  const ending expected = how == ending::terminated ? how : ending::truncated;
  CHECK(run.state.endings == std::vector{expected, ending::terminated, ending::none});
  CHECK(run.last_observation(0)[0] == (expected == ending::truncated ? 1 : 0));
  CHECK(run.state.observations == std::vector<float>{0, 2, 0});
  CHECK(run.state.is_live == flags{1, 1, 0});
}

TEST_CASE("a broken rule is an error that says where") {
  const auto refused = [](const char* why, const std::function<void(scene&)>& mistake) {
    running_batch run(stage([&](int step, std::span<const action>, scene& out) {
                        step < 2 ? appear(out, 5) : mistake(out);
                      }),
                      1);
    run.wander();
    CHECK_THROWS_WITH(run.wander(), says("stage, instance 0, episode 0, step 2: ") && says(why));
  };
  const std::array seen{0.0F};
  refused("entity 5 acted but was not reported", [](scene& out) { appear(out, 6); });
  refused("entity 5 was reported twice", [](scene& out) {
    for (const std::uint64_t id : {5U, 6U, 5U}) appear(out, id);
  });
  refused("5 entities are live, but the spaces allow 3", [](scene& out) {
    for (std::uint64_t id = 1; id <= 5; ++id) appear(out, id);
  });
  refused("entity 6 has an ending but is not live", [](scene& out) {
    for (const std::uint64_t id : {5U, 6U}) appear(out, id, ending::terminated);
  });
  refused("entity 5 has an observation of 2 values, but the spaces say 1",
          [](scene& out) { out.report({.id = 5, .observation = std::array{0.0F, 0.0F}}); });
  refused("observation of 0 values",
          [](scene& out) { out.report({.id = 5, .ending = ending::truncated}); });
  refused("entity 5 has a mask that allows nothing",
          [&](scene& out) { out.report({.id = 5, .observation = seen, .allowed = flags{0, 0}}); });
  refused("a mask of 1 values, but the spaces say 2",
          [&](scene& out) { out.report({.id = 5, .observation = seen, .allowed = flags{1}}); });
}

TEST_CASE("mistakes in the description or in a reset are errors too") {
  struct silent {
    void reset(std::uint64_t, scene&) {}
    void step(const action&, scene&) {}
  };
  CHECK_THROWS_WITH(environment_of<silent>({"mine", {.choices = 2}}), says("mine: an environment"));
  CHECK_THROWS_WITH(environment_of<silent>({"", {.observations = 1, .choices = 2, .entities = 2}}),
                    says("a span of actions"));
  CHECK_THROWS_WITH(
      running_batch(environment_of<silent>({"", {.observations = 1, .choices = 2}}), 1),
      says("reset: it has a single entity, but reported 0"));

  const auto ends = [](int, auto, scene& out) { out.end_episode(ending::terminated); };
  CHECK_THROWS_WITH(running_batch(stage(ends), 1), says("cannot end before a step"));

  const scripted::script masks = [](int, auto, scene& out) {
    out.report({.observation = std::array{0.0F}, .allowed = flags{1, 1}});
  };
  CHECK_THROWS_WITH(
      running_batch(environment_of<scripted>({"", {.observations = 1, .choices = 2}}, masks), 1),
      says("has_masks is not set"));
}

TEST_CASE("a class's own exception passes through") {
  const auto fails = [](int, auto, scene&) { throw std::domain_error("mine"); };
  CHECK_THROWS_AS(running_batch(stage(fails), 1), std::domain_error);
}

TEST_CASE("a class without save and restore says so") {
  const environment world = stage([](int, auto, scene&) {});
  CHECK_FALSE(world.can_save);
  running_batch run(world, 1);
  CHECK_THROWS_WITH(run.batch->save(run.state), says("no save and restore"));
  CHECK_THROWS_WITH(run.batch->restore({}, run.state), says("no save and restore"));
}

}  // namespace
}  // namespace lockstep::rl
