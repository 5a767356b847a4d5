// What needs processes of its own, forked and joined through shared memory: deaths and traces.

#include <csignal>
#include <filesystem>

#include <unistd.h>

#include "cluster/child_process.hpp"
#include "cluster/processes.hpp"
#include "support/threads.hpp"
#include "trace/traces.hpp"

namespace lockstep::test {
namespace {

/// Runs `body` here as process 0 and in a child as process 1, and says how the child ended.
std::string with_a_child(const std::function<void(process_group&)>& body) {
  const std::string name = "forked-" + std::to_string(getpid());
  const auto take_part = [&](std::size_t id) {
    process_group processes(name, id, 2);
    body(processes);
    return "well";
  };
  child_process child([&] { return take_part(1); });
  take_part(0);
  return child.result();
}

TEST_CASE("a process that is killed ends the run in the others", "[forks]") {
  const bool is_async = GENERATE(false, true);
  std::string thrown;
  const std::string ending = with_a_child([&](process_group& processes) {
    const auto body = [&](rank& self) {
      std::vector<float> data(1000);
      for (int step = 0;; ++step) {
        if (self.id() == 5 && step == 10) std::raise(SIGKILL);
        is_async ? self.async().all_reduce(data, sum).wait() : self.all_reduce(data, sum);
      }
    };
    runtime rt(with_workers(2));
    thrown = message_of([&] { rt.run(6, body, {.across = &processes}); });
    rt.run([](rank& self) { self.sync(); });
  });
  CHECK(ending == "ended with status 9");
  CHECK_THAT(thrown, says("process 1") && says("died"));
}

TEST_CASE("each process has a trace of its own, which shows whom it waited for", "[forks]") {
  const scratch_folder folder;
  const std::string ending = with_a_child([&](process_group& processes) {
    trace recording(folder.path() / "run.json");
    process_group latch = processes.split(0);
    // Process 1 is late until process 0 has been seen to wait for it.
    runtime_options options = with_workers(2);
    options.stall.timeout = std::chrono::milliseconds(processes.id() == 0 ? 100 : 0);
    options.stall.handler = [&](const stall& found) {
      if (found.message.find("ranks 0-1 called barrier") != std::string::npos) latch.barrier();
    };
    const auto body = [&](rank& self) {
      self.sync();
      if (self.id() == 3) latch.barrier();
      self.barrier();
    };
    runtime(options).run(4, body, {.across = &processes});
    recording.finish();
  });
  REQUIRE(ending == "well");
  CHECK(!std::filesystem::exists(folder.path() / "run.json"));
  const auto series_in = [&](const char* file) {
    return named(read_trace(folder.path() / file).at("lockstep").at("series"), "4 ranks");
  };
  const json waiter = series_in("run.process0.json");
  const json& blamed =
      waiter["participants"][waiter["stragglers"][0]["participant"].get<std::size_t>()];
  CHECK(blamed["name"] == "process 1");
  CHECK(figure(named(waiter["participants"], "worker 0"), "waiting_ns") >= 50'000'000);
  const json late = series_in("run.process1.json");
  CHECK(std::ranges::any_of(late["stragglers"],
                            [](const json& each) { return each.value("rank", 0) == 3; }));
}

}  // namespace
}  // namespace lockstep::test
