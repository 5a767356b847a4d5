// Rank programs in one process and in several. A runtime and a process group must stay usable after
// each failed run, so several runs share them.

#include <csignal>
#include <ctime>

#include "soak/buffer_call.hpp"
#include "soak/peers.hpp"
#include "soak/rank_program.hpp"
#include "soak/scenarios.hpp"
#include "soak/setting.hpp"

namespace lockstep::soak {
namespace {

mishap any_mishap(dice& roll) {
  if (roll.one_in(2)) return mishap::none;
  return roll.among({mishap::throws, mishap::returns, mishap::differs, mishap::cancels});
}

// A timer, so that the process dies at any instruction at all.
void be_killed_after(long nanoseconds) {
  sigevent death{};
  death.sigev_notify = SIGEV_SIGNAL;
  death.sigev_signo = SIGKILL;
  timer_t timer{};
  const itimerspec once{.it_interval = {}, .it_value = {.tv_sec = 0, .tv_nsec = nanoseconds}};
  expect(timer_create(CLOCK_MONOTONIC, &death, &timer) == 0 &&
             timer_settime(timer, 0, &once, nullptr) == 0,
         "cannot set a timer");
}

void call_between(process_group& processes, dice roll) {
  for (std::size_t calls = roll.size_up_to(10); calls > 0; --calls) {
    buffer_call call(roll.next(), processes.id(), processes.size());
    call.make(processes);
    call.check();
  }
}

}  // namespace

void run_ranks(dice& roll) {
  runtime rt(any_runtime(roll));
  for (std::size_t runs = roll.size_up_to(6); runs > 0; --runs) {
    const std::size_t ranks = 1 + roll.size_up_to(200);
    const run_options options = any_run(roll);
    const std::uint64_t seed = roll.next();
    run_rank_program(rt, ranks, options, seed, any_mishap(roll));
  }
}

void run_processes(dice& roll) {
  const peers job(roll, /*has_victim=*/roll.one_in(3));
  job.run([&](process_group& processes) {
    dice own(hash_of(roll.next(), processes.id()));
    if (job.victim() == processes.id() && may_inject()) {
      be_killed_after(static_cast<long>(own.size_up_to(20'000)) * 1000);
    }
    runtime rt(any_runtime(own));
    for (std::size_t runs = roll.size_up_to(4); runs > 0 || (job.victim() && may_inject());
         runs -= runs > 0 ? 1 : 0) {
      call_between(processes, dice(roll.next()));
      process_group half = processes.split(static_cast<std::int64_t>(processes.id() % 2));
      call_between(half, dice(roll.next()));

      run_options options = any_run(roll);
      options.across = &processes;
      const std::size_t ranks = job.size() - 1 + roll.size_up_to(40);
      const std::uint64_t seed = roll.next();
      run_rank_program(rt, ranks, options, seed, job.victim() ? mishap::none : any_mishap(roll));
    }
  });
}

}  // namespace lockstep::soak
