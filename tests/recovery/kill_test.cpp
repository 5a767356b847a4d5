// A child process is killed at a random moment, and the run is then resumed.

#include <chrono>
#include <csignal>
#include <optional>
#include <random>
#include <thread>

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "programs.hpp"
#include "support/catch.hpp"
#include "support/scratch_folder.hpp"

using namespace lockstep;
using namespace lockstep::test;

namespace {

using program_function = ending (*)(const trial&);

/// A run that goes no further than its last step, where it waits to be killed.
class victim {
 public:
  victim(program_function run, trial plan) {
    REQUIRE(pipe(steps_.data()) == 0);
    id_ = fork();
    if (id_ == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      plan.disturb = [this, last = plan.steps](std::uint64_t step) {
        if (write(steps_[1], &step, sizeof step) < 0) _exit(1);
        if (step != last) return;
        while (true) pause();
      };
      try {
        run(plan);
      } catch (...) {
        _exit(1);
      }
      _exit(0);
    }
    close(steps_[1]);
    REQUIRE(id_ > 0);
  }
  victim(const victim&) = delete;
  victim& operator=(const victim&) = delete;
  ~victim() { close(steps_[0]); }

  void await_step(std::uint64_t wanted) const {
    for (std::uint64_t step = 0; step < wanted;) REQUIRE(read(steps_[0], &step, sizeof step) > 0);
  }

  void kill_now() const {
    kill(id_, SIGKILL);
    int status = 0;
    waitpid(id_, &status, 0);
    REQUIRE((WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
  }

 private:
  std::array<int, 2> steps_{};
  pid_t id_ = -1;
};

/// Each run is killed twice, so half of the kills hit a run that has resumed.
void kill_and_resume(std::size_t kills, std::size_t least_in_a_write, std::size_t cells) {
  constexpr std::uint64_t steps = 10;
  const std::array<program_function, 2> programs = {run_graph, run_ranks};
  const std::array expected = {run_graph({.steps = steps, .cells = cells}).hash,
                               run_ranks({.steps = steps, .cells = cells}).hash};
  std::mt19937 random(8);
  std::size_t in_a_write = 0;
  std::size_t round = 0;
  for (; 2 * round < kills || in_a_write < least_in_a_write; ++round) {
    REQUIRE(round < 1000);
    const scratch_folder folder;
    const auto plan = [&] {
      return trial{.options = {.folder = folder.path(), .resume = true, .every_steps = 1},
                   .workers = 1 + random() % 3,
                   .steps = steps,
                   .cells = cells};
    };
    for (int life = 0; life < 2; ++life) {
      const victim child(programs[round % 2], plan());
      child.await_step(random() % steps);
      std::this_thread::sleep_for(std::chrono::microseconds(random() % 2000));
      child.kill_now();
      if (exists(folder.path() / "checkpoint.draft")) ++in_a_write;
    }
    const ending end = programs[round % 2](plan());
    CHECK(end.hash == expected[round % 2]);
    CHECK(end.notices.size() <= 1);  // none was damaged
  }
  if (kills > 100) WARN(2 * round << " kills, " << in_a_write << " of them during a write");
}

}  // namespace

TEST_CASE("a forked child can destroy a recovery, and neither frees nor holds its folder") {
  const scratch_folder folder;
  runtime rt({.workers = 1});
  const recovery_options options{.folder = folder.path(), .resume = true, .every_steps = 1};
  std::optional<recovery> guard(std::in_place, rt, options);
  guard->run_until([] { return false; }, 2);

  const pid_t leaver = fork();
  if (leaver == 0) {
    alarm(20);
    guard.reset();
    _exit(0);
  }
  int status = -1;
  waitpid(leaver, &status, 0);
  CHECK(status == 0);
  CHECK_THROWS_AS(recovery(rt, options), checkpoint_error);

  const pid_t stayer = fork();
  if (stayer == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    while (true) pause();
  }
  REQUIRE(stayer > 0);
  guard.reset();
  CHECK_NOTHROW(recovery(rt, options));
  kill(stayer, SIGKILL);
  waitpid(stayer, nullptr, 0);
}

TEST_CASE("a killed run resumes to the same bits") { kill_and_resume(8, 1, 40'000); }

TEST_CASE("200 killed runs resume to the same bits", "[.long]") {
  kill_and_resume(200, 50, 300'000);
}
