// Lockstep's two processes, with a core each. For each line "in_run count round" they run a round
// of all-reduces and print "call iteration wrong". In between they sleep, as Open MPI's ranks do.

#include <csignal>
#include <cstdio>
#include <exception>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <string>
#include <system_error>

#include <semaphore.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <lockstep/process_group.hpp>
#include <lockstep/runtime.hpp>

#include "collectives/course.hpp"
#include "collectives/payload.hpp"
#include "harness/cores.hpp"

namespace lockstep::bench {
namespace {

struct request {
  sem_t posted{};
  int in_run = 0;
  job work;
  unsigned round = 0;
  std::optional<course> track;  // empty when it is time to end
};

request& share_request() {
  void* const memory =
      mmap(nullptr, sizeof(request), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  request& shared = *new (memory) request;
  sem_init(&shared.posted, 1, 0);
  return shared;
}

void take_request(request& asked) {
  asked.track.reset();
  if (std::scanf("%d %zu %u", &asked.in_run, &asked.work.count, &asked.round) == 3) {
    asked.track.emplace(course::iterations_for(asked.work.count * sizeof(float)));
  }
  sem_post(&asked.posted);
}

void run_round(process_group& group, unsigned cpu, bool in_run, course& track,
               payload<float>& data) {
  const std::span<const float> in = data.in();
  const std::span<float> out = data.out();
  const auto all_reduces = [&](auto& member) {
    track.run(member.id(), data, [&] { member.all_reduce(in, out, sum); });
  };
  if (in_run) {
    runtime({.workers = 1, .cpus = {cpu}})
        .run([&](rank& self) { all_reduces(self); }, {.across = &group});
  } else {
    all_reduces(group);
  }
}

void serve(const std::string& name, std::size_t id, request& asked) {
  const unsigned cpu = usable_cores()[id];
  const core_pin pin(id);
  process_group group(name, id, 2);
  if (id == 0) std::puts("ready");

  std::unique_ptr<payload<float>> data;
  job held;
  while (true) {
    if (id == 0) take_request(asked);
    while (id == 1 && sem_wait(&asked.posted) != 0) {
    }
    if (!asked.track) return;
    if (held != asked.work) {
      held = asked.work;
      data.reset();
      data = std::make_unique<payload<float>>(held, id);
    }
    data->place_for(asked.round);
    run_round(group, cpu, asked.in_run != 0, *asked.track, *data);
    group.barrier();
    if (id == 0) {
      const outcome result = asked.track->result();
      std::printf("%g %g %s\n", result.call, result.iteration,
                  std::to_string(result.wrong).c_str());
    }
  }
}

}  // namespace
}  // namespace lockstep::bench

int main() try {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const std::string name = "bench-" + std::to_string(getpid());
  auto& asked = lockstep::bench::share_request();
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (child == 0) prctl(PR_SET_PDEATHSIG, SIGKILL);
  lockstep::bench::serve(name, child == 0 ? 1 : 0, asked);
} catch (const std::exception& failure) {
  std::printf("%s\n", failure.what());
  return 1;
}
