#include <filesystem>
#include <stdexcept>

#include "programs.hpp"
#include "support/catch.hpp"
#include "support/joined_threads.hpp"
#include "support/scratch_folder.hpp"

using namespace lockstep;
using namespace lockstep::test;

namespace {

using process_program = ending (*)(const trial&);
using trial_editor = std::function<void(trial&, std::size_t process)>;

/// Ranks that each write a part of the shared cells could not be restored across processes.
trial spreadable(process_program run, recovery_options options = {}) {
  return {.options = std::move(options), .steps = 8, .cells = run == run_ranks ? 0U : 50U};
}

ending run_in(process_group& own, process_program run, trial plan, const trial_editor& edit) {
  plan.options.across = &own;
  plan.workers = 1 + own.id() % 2;
  if (edit) edit(plan, own.id());
  return run(plan);
}

std::vector<ending> run_across(std::size_t processes, process_program run, const trial& plan,
                               const trial_editor& edit = {}) {
  return in_processes(processes, [&](process_group& own) { return run_in(own, run, plan, edit); });
}

std::vector<std::string> refusals(std::size_t processes, process_program run, const trial& plan,
                                  const trial_editor& edit = {}) {
  return failures_in(processes, [&](process_group& own) { run_in(own, run, plan, edit); });
}

}  // namespace

TEST_CASE("a stop in any process ends all at one step, from which any number of them go on") {
  const process_program run = GENERATE(&run_graph, &run_ranks);
  const scratch_folder folder;
  const trial plan = spreadable(run, {.folder = folder.path(), .resume = true});
  const std::atomic<bool> yes = true;
  std::uint64_t step = 0;
  for (const std::size_t processes : {2U, 3U, 1U, 5U, 2U}) {
    const auto ends = run_across(processes, run, plan, [&](trial& own, std::size_t process) {
      if (process == processes - 1) own.options.stop = &yes;
      if (process > 0) own.options.folder = folder.path() / "out of reach";
    });
    ++step;
    for (const ending& end : ends) CHECK((end.outcome.stopped && end.outcome.steps == step));
  }
  CHECK_FALSE(exists(folder.path() / "out of reach"));

  std::filesystem::resize_file(folder.path() / "checkpoint-0000000005.lsc", 99);
  const auto ends = run_across(3, run, plan);
  REQUIRE(ends[0].notices.size() == 2);
  CHECK(ends[0].notices[1].step == 4);
  CHECK(ends[1].notices.empty());
  for (const ending& end : ends) CHECK(end.hash == run(spreadable(run)).hash);
}

TEST_CASE("a failure in one process takes all back, until the retries are spent") {
  const process_program run = GENERATE(&run_graph, &run_ranks);
  trial plan = spreadable(run, {.every_steps = 2, .retries = 1});
  std::atomic<std::uint64_t> faults = 0;
  // Each of these steps disturbs a rank of process 1, and the last is followed by no cut.
  const auto disturb = [&](trial& own, std::size_t process) {
    if (process != 1) return;
    own.disturb = [&](std::uint64_t step) {
      const std::uint64_t bit = std::uint64_t{1} << step;
      if ((faults.fetch_and(~bit) & bit) != 0) throw std::runtime_error("a planted fault");
    };
  };
  faults = 1U << 3 | 1U << 8;
  const auto ends = run_across(3, run, plan, disturb);
  CHECK(faults == 0);
  REQUIRE(ends[0].notices.size() == 2);
  CHECK_THAT(ends[0].notices[1].message, says("step 6") && says("a planted fault"));
  for (const ending& end : ends) CHECK(end.hash == run(spreadable(run)).hash);

  faults = 1U << 3 | 1U << 4;
  const auto messages = refusals(3, run, plan, disturb);
  CHECK(messages[1] == "a planted fault");
  CHECK_THAT(messages[2], says(run == run_ranks ? "rank 3 failed" : "process 1 failed") &&
                              says("a planted fault"));
}

TEST_CASE("only the clock of process 0 brings a snapshot about") {
  const std::size_t hasty = GENERATE(0U, 1U);
  const scratch_folder folder;
  const trial plan = spreadable(run_graph, {.folder = folder.path(), .checkpoints_kept = 9});
  run_across(2, run_graph, plan, [&](trial& own, std::size_t process) {
    own.options.every_seconds = process == hasty ? 1e-9 : 0;
  });
  CHECK(exists(folder.path() / "checkpoint-0000000001.lsc") == (hasty == 0));
}

TEST_CASE("processes that cannot make one run, or one checkpoint, are all told why") {
  const scratch_folder folder;
  trial plan = spreadable(run_graph, {.folder = folder.path(), .every_steps = 3});
  const auto check_all = [](const std::vector<std::string>& messages, const std::string& words) {
    for (const std::string& each : messages) CHECK_THAT(each, says(words));
  };
  check_all(refusals(3, run_graph, plan, [](trial& own, std::size_t id) { own.cells += id / 2; }),
            "than process 2: cells is '50' there and '51' here");
  check_all(refusals(2, run_graph, plan,
                     [](trial& own, std::size_t id) { own.options.every_steps += id; }),
            "every_steps is '3' there and '4' here");
  check_all(refusals(2, run_graph, spreadable(run_graph),
                     [](trial& own, std::size_t id) { own.steps += id; }),
            "out of step");
  check_all(refusals(3, run_ranks, {.ranks = 2}), "cannot deal 2 ranks to 3 processes");
  check_all(refusals(2, run_ranks, plan), "the shared state \"cells\" of process 1");
  CHECK_FALSE(exists(folder.path() / "checkpoint-0000000003.lsc"));

  run_graph(plan);
  check_all(refusals(2, run_graph, plan), "holds the checkpoints of an earlier run");
  plan.options.resume = true;
  check_all(refusals(2, run_graph, plan,
                     [](trial& own, std::size_t id) { own.options.folder += id == 0 ? "/x" : ""; }),
            "process 1 has a checkpoint of step 6");
  plan.cells = 9;
  check_all(refusals(2, run_graph, plan), "are of another run");
}

TEST_CASE("a spare rank keeps nothing") {
  runtime rt({.workers = 1});
  const auto body = [](rank&, rank_state& own) {
    int value = 0;
    own.keep("value", value);
    own.start();
  };
  CHECK_THROWS_WITH(recovery(rt, {}).run(2, 1, body), says("rank 2 is a spare"));
}
