#include <algorithm>
#include <atomic>
#include <iterator>
#include <latch>
#include <random>
#include <stop_token>
#include <vector>

#include <lockstep/superstep.hpp>

#include "mock.hpp"
#include "support/threads.hpp"

namespace lockstep::test {

TEST_CASE_METHOD(with_mock, "copy and launch nodes run in order with the host's") {
  runtime rt({.workers = 2});
  const device gpu(GENERATE("mock:0", "host:0"));
  std::vector<int> values(4);
  const device_buffer<int> buffer(gpu, 4);
  int amount = 0;

  superstep step(rt);
  const auto next = step.task("next", [&] { ++amount; });
  const auto up = step.copy("up", values, buffer);
  const auto add =
      step.launch("add", mock_kernel(gpu, "add"), grid::covering(4, 2), buffer, std::ref(amount));
  const auto down = step.copy("down", buffer, values).after(add.after(up, next));
  const auto last = step.task("last", [&] { return values[3]; }).after(down);

  CHECK(step.run_until([&] { return last.value() >= 55; }, 100).steps == 10);
  CHECK_THAT(step.dot(), says("add\\n(launch, " + gpu.id() + ")"));
  CHECK_THROWS_WITH(step.copy("short", buffer.slice(0, 3), values), says("12 bytes"));
  CHECK_THROWS_WITH(step.on_device("idle", gpu, nullptr), says("has no body"));
}

// With one worker, all three can meet only if neither device holds it.
TEST_CASE_METHOD(with_mock, "a running device holds no worker") {
  runtime rt({.workers = 1});
  std::latch all_running(3);
  const std::function<bool()> meet = [&] { return all_running.arrive_and_wait(), true; };
  superstep step(rt);
  step.launch("one", mock_kernel(device("mock:0"), "call"), {}, address_of(meet));
  step.launch("two", mock_kernel(device(GENERATE("mock:0", "mock:1")), "call"), {},
              address_of(meet));
  step.task("host", meet);
  step.run();
  CHECK(all_running.try_wait());
}

TEST_CASE_METHOD(with_mock, "side threads keep off the workers' CPUs if there are others") {
  const std::vector<unsigned> all = own_cpus();
  runtime rt({.workers = 1});
  std::vector<unsigned> of_worker;
  std::vector<unsigned> of_side_thread;
  superstep step(rt);
  step.task("host", [&] { of_worker = own_cpus(); });
  step.on_device("device", device("mock:0"), [&](stream&) { of_side_thread = own_cpus(); });
  step.run();

  std::vector<unsigned> spare;
  std::ranges::set_difference(all, of_worker, std::back_inserter(spare));
  CHECK(of_side_thread == (spare.empty() ? all : spare));
}

TEST_CASE_METHOD(with_mock, "device nodes follow each other while every worker is busy") {
  runtime rt({.workers = 1});
  std::atomic<int> done = 0;
  const std::function<bool()> count = [&] { return ++done > 0; };
  superstep step(rt);
  const auto busy = step.task("busy", [&] { return eventually([&] { return done == 3; }); });
  const auto link = [&](const char* id) {
    return step.launch(id, mock_kernel(device(id), "call"), {}, address_of(count));
  };
  link("mock:1").after(link("mock:0").after(link("mock:0")));
  step.run();
  CHECK(busy.value());
}

TEST_CASE_METHOD(with_mock, "an idle worker takes a device's successor while another is busy") {
  runtime rt({.workers = 2});
  std::atomic<bool> has_started = false;
  std::atomic<bool> has_followed = false;
  superstep step(rt);
  const auto busy = step.task("busy", [&] {
    has_started = true;
    return eventually([&] { return has_followed.load(); });
  });
  const auto slow = step.on_device(
      "slow", device("mock:0"), [&](stream&) { eventually([&] { return has_started.load(); }); });
  step.task("follow", [&] { has_followed = true; }).after(slow);
  step.run();
  CHECK(busy.value());
}

TEST_CASE_METHOD(with_mock, "in random graphs, each node runs once and after its predecessors") {
  runtime rt({.workers = GENERATE(std::size_t{1}, 2U, 5U)});
  std::minstd_rand random(7);
  for (int graph = 0; graph < 20; ++graph) {
    const std::size_t size = 2 + random() % 30;
    std::vector<int> runs(size);
    std::atomic<int> mistakes = 0;
    std::vector<node> nodes;
    superstep step(rt);
    for (std::size_t index = 0; index < size; ++index) {
      std::vector<std::size_t> earlier;
      while (index > 1 && random() % 5 < 3) earlier.push_back(1 + random() % (index - 1));
      const auto body = [&, index, earlier] {
        ++runs[index];
        for (const std::size_t other : earlier) mistakes += runs[other] == runs[index] ? 0 : 1;
      };
      // The first is a device's and has no edges, so that the whole graph is one mixed stage.
      const auto kind = index == 0 ? 0 : random() % (graph % 4 == 0 ? 3 : 6);
      nodes.push_back(
          kind < 3 ? step.on_device(
                         "d", device("mock:" + std::to_string(kind)), [body](stream&) { body(); })
                   : step.task("t", body));
      for (const std::size_t other : earlier) nodes.back().after(nodes[other]);
    }
    step.run_until([] { return false; }, 20);
    rt.run(1, [&](rank&) { step.run(); });
    CHECK(mistakes == 0);
    CHECK(runs == std::vector(size, 21));
  }
}

TEST_CASE_METHOD(with_mock, "a lost device fails the superstep by name, once the rest has ended") {
  runtime rt({.workers = 2});
  std::atomic<bool> has_crashed = false;
  std::atomic<bool> other_has_started = false;
  bool other_has_ended = false;
  bool has_gone_on = false;
  const std::function<bool()> crash = [&] {
    eventually([&] { return other_has_started.load(); });
    return !(has_crashed = true);
  };
  const std::function<bool()> outlast = [&] {
    other_has_started = true;
    return other_has_ended = eventually([&] { return has_crashed.load(); });
  };
  {
    superstep step(rt);
    const auto doomed =
        step.launch("doomed", mock_kernel(device("mock:1"), "call"), {}, address_of(crash));
    step.launch("other", mock_kernel(device("mock:0"), "call"), {}, address_of(outlast));
    step.task("later", [&] { has_gone_on = true; }).after(doomed);
    try {
      step.run();
      FAIL("the run did not fail");
    } catch (const device_error& failure) {
      CHECK(failure.cause() == device_error::reason::lost);
      CHECK_THAT(failure.what(), says("in node \"doomed\", mock:1 is lost"));
    }
    CHECK(other_has_ended);
    CHECK_THROWS_WITH(step.run(), says("mock:1 is lost"));
    CHECK_FALSE(has_gone_on);
  }
  CHECK(device_buffer<int>(device("mock:1"), 1).size() == 1);
}

TEST_CASE_METHOD(with_mock, "a body that throws or is cancelled leaves no work queued") {
  runtime rt({.workers = 1});
  const device_buffer<int> buffer(device("mock:0"), 1);
  const std::vector<int> value(1);
  std::stop_source stop;
  bool throws = true;
  superstep step(rt);
  const auto first = step.on_device("first", buffer.where(), [&](stream& work) {
    work.copy(value, buffer);
    if (throws) throw std::range_error("mine");
    stop.request_stop();
  });
  step.copy("second", value, buffer).after(first);
  step.task("beside", [] {});
  CHECK_THROWS_AS(step.run(), std::range_error);
  CHECK(mock.queued_work == 0);
  throws = false;
  CHECK_THROWS_AS(step.run(stop.get_token()), cancelled);
  CHECK(mock.queued_work == 0);
  CHECK_NOTHROW(step.run());
}

TEST_CASE_METHOD(with_mock, "a stall names the node and its device") {
  std::atomic<bool> is_reported = false;
  std::string report;
  runtime_options options{.workers = 1};
  options.stall = {std::chrono::milliseconds(20), [&](const stall& seen) {
                     if (is_reported) return;
                     report = seen.message;
                     is_reported = report.find("stuck") != std::string::npos;
                   }};
  runtime rt(options);
  const std::function<bool()> hang = [&] { return eventually([&] { return is_reported.load(); }); };
  superstep step(rt);
  step.launch("stuck", mock_kernel(device("mock:2"), "call"), {}, address_of(hang));
  step.task("beside", [] {});
  step.run();
  CHECK_THAT(report, says("\"stuck\" on mock:2"));
}

}  // namespace lockstep::test
