#include <numeric>

#include "device/mock.hpp"
#include "programs.hpp"

using namespace lockstep;
using namespace lockstep::test;

TEST_CASE_METHOD(with_mock, "a device that fails at any one call costs a rollback and no bit") {
  runtime rt({.workers = 1, .placement = placement::none});
  const device where("mock:0");
  std::size_t rollbacks = 0;

  const auto run = [&](std::int64_t failing_call) {
    std::vector<std::uint64_t> host(16);
    std::iota(host.begin(), host.end(), 0);
    const device_buffer<std::uint64_t> cells(where, host.size());
    stream queue(where);
    queue.copy(host, cells);
    queue.wait();

    superstep graph(rt);
    const auto change = graph.task("change", [&] {
      for (std::uint64_t& each : host) each = stir(each, host.back());
    });
    change.after(graph.copy("down", cells, host));
    graph.copy("up", host, cells).after(change);

    recovery guard(rt, {.every_steps = 2, .retries = 1, .on_notice = [&](auto&) { ++rollbacks; }});
    guard.keep("cells", cells.slice(0, host.size()));
    const auto plant_once = [&] {
      if (failing_call > 0) mock.calls_until_failure = std::exchange(failing_call, 0);
      return false;
    };
    guard.run_until(graph, plant_once, 12);
    return host;
  };

  const auto undisturbed = run(0);
  constexpr std::int64_t calls = 20;
  for (std::int64_t call = 1; call <= calls; ++call) CHECK(run(call) == undisturbed);
  CHECK(rollbacks == calls);
}
