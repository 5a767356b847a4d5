// However a run fails, it ends in every process, and the group and the runtimes go on.

#include <array>
#include <atomic>
#include <stdexcept>
#include <thread>

#include <lockstep/mailbox.hpp>

#include "cluster/processes.hpp"
#include "support/catch.hpp"
#include "support/threads.hpp"

namespace lockstep::test {
namespace {

using attempt = std::function<void(runtime&, process_group&)>;

/// How `fail` ended in each process, once another run has shown that all is well again.
outcomes endings_of(const shape& layout, const attempt& fail) {
  return in_processes(layout.processes, [&](process_group& processes) {
    runtime rt(with_workers(layout.workers));
    std::string ending = "no failure";
    try {
      fail(rt, processes);
    } catch (const cancelled& thrown) {
      ending = std::string("cancelled: ") + thrown.what();
    } catch (const error& thrown) {
      ending = std::string("error: ") + thrown.what();
    } catch (const std::domain_error& thrown) {
      ending = std::string("own: ") + thrown.what();
    }
    std::atomic<std::size_t> total = 0;
    rt.run(layout.ranks, [&](rank& self) { total = self.all_reduce(std::size_t{1}, sum); },
           {.across = &processes});
    return total == layout.ranks ? ending : "the next run went wrong";
  });
}

outcomes endings_of(const shape& layout, const std::function<void(rank&)>& body) {
  return endings_of(layout, [&](runtime& rt, process_group& processes) {
    rt.run(layout.ranks, body, {.across = &processes});
  });
}

void check_all_say(const outcomes& endings, const std::vector<std::string>& parts) {
  for (const std::string& ending : endings) {
    for (const std::string& part : parts) CHECK_THAT(ending, says(part));
  }
}

shape any_shape(int index) {
  return std::array<shape, 3>{{{3, 3, 1}, {3, 7, 1}, {3, 7, 3}}}.at(
      static_cast<std::size_t>(index));
}

TEST_CASE("an exception stays itself in its own process, and is named in the others") {
  const shape layout = any_shape(GENERATE(0, 1, 2));
  const int waiting_in = GENERATE(0, 1, 2, 3, 4, 5);
  INFO(layout.name() << ", waiting in call " << waiting_in);
  const std::size_t last = layout.ranks - 1;
  const outcomes endings = endings_of(layout, [&](rank& self) {
    mailbox<int> mail(self);
    group all = self.split(0);
    std::vector<float> data(100'000);
    self.sync();
    if (self.id() == last) throw std::domain_error("out of cheese");
    if (waiting_in == 0) self.sync();
    if (waiting_in == 1) self.all_reduce(data, sum);
    if (waiting_in == 2) all.barrier();
    if (waiting_in == 3) all.async().all_reduce(data, sum).wait();
    if (waiting_in == 4) all = all.split(0);
  });
  const std::string told =
      "error: rank " + std::to_string(last) + " failed in superstep 1: out of cheese";
  CHECK(endings == outcomes{told, told, "own: out of cheese"});
}

TEST_CASE("an operation that throws halfway ends the run everywhere") {
  const bool is_async = GENERATE(false, true);
  const bool is_like_a_transport = GENERATE(false, true);
  const outcomes endings = endings_of({2, 4, 2}, [&](rank& self) {
    std::vector<int> data(300'000);
    if (self.id() == 3) data[200'000] = 1;
    const auto picky = [&](int left, int right) {
      if (right == 1 && is_like_a_transport) throw error("no ones");
      if (right == 1) throw std::domain_error("no ones");
      return left;
    };
    if (is_async) return self.async().all_reduce(data, picky).wait();
    self.all_reduce(data, picky);
  });
  CHECK_THAT(endings[0], says("error: rank ") && says("no ones"));
  CHECK(endings[1] == (is_like_a_transport ? "error: no ones" : "own: no ones"));
}

TEST_CASE("a rank that calls the process group in place of its own is refused") {
  const shape layout{GENERATE(1U, 2U), 4, 2};
  const outcomes endings = endings_of(layout, [&](runtime& rt, process_group& processes) {
    rt.run(layout.ranks, [&](rank&) { std::ignore = processes.all_reduce(1, sum); },
           {.across = &processes});
  });
  check_all_say(endings, {"error: ", "was called during a run across it"});
}

TEST_CASE("a rank that returns early is named") {
  const shape layout = any_shape(GENERATE(0, 1, 2));
  const std::size_t last = layout.ranks - 1;
  const outcomes endings = endings_of(layout, [&](rank& self) {
    if (self.id() != last) self.sync();
  });
  check_all_say(endings,
                {"error: ", "rank " + std::to_string(last) + " returned", "called sync at"});
}

TEST_CASE("processes whose ranks make different calls say what each did") {
  const shape layout{2, 4, GENERATE(1U, 2U)};
  const auto sum_of_own_length = [](auto&& self, std::size_t id) {
    static std::array<std::array<float, 9>, 4> data;
    return self.all_reduce(std::span(data[id]).first(id < 2 ? 8 : 9), sum);
  };
  check_all_say(
      endings_of(layout, [&](rank& self) { sum_of_own_length(self, self.id()); }),
      {"ranks 0-1 called all_reduce of 8 float", "ranks 2-3 called all_reduce of 9 float"});
  check_all_say(
      endings_of(layout, [&](rank& self) { sum_of_own_length(self.async(), self.id()).wait(); }),
      {"ranks 2-3 asynchronously called all_reduce of 9 float"});
  check_all_say(endings_of(layout,
                           [](rank& self) {
                             if (self.id() < 2) return self.sync();
                             const mailbox<int> mail(self);
                             self.sync();
                           }),
                {"ranks 2-3 called sync", "mailbox<int>"});
  check_all_say(endings_of(layout,
                           [](rank& self) {
                             group odd = self.split(static_cast<std::int64_t>(self.id() % 2));
                             std::array<int, 1> out{};
                             if (self.id() == 1)
                               odd.all_to_all(std::span<const int>(), out, {0, 0}, {0, 1});
                             if (self.id() == 3)
                               odd.all_to_all(std::span<const int>(), std::span<int>(), {0, 0},
                                              {0, 0});
                           }),
                {"rank 3 sends 0 items to rank 1, which expects 1"});
}

TEST_CASE("ranks that wait for each other in different groups and processes are found") {
  const shape layout{2, 4, GENERATE(1U, 2U)};
  check_all_say(endings_of(layout,
                           [](rank& self) {
                             group all = self.split(0);
                             (self.id() < 2 ? self : all).barrier();
                           }),
                {"waiting for each other", "ranks 0-1 called barrier", "ranks 2-3 called barrier"});
  check_all_say(endings_of(layout,
                           [](rank& self) {
                             std::array<int, 1> data{};
                             if (self.id() < 2) self.async().all_reduce(data, sum).wait();
                           }),
                {"ranks 0-1 waited for asynchronous call 1", "ranks 2-3 returned"});
  check_all_say(endings_of(layout,
                           [](rank& self) {
                             group all = self.split(0);
                             if (self.id() < 2) all.barrier();
                           }),
                {"ranks 0-1 called barrier", "ranks 2-3 returned"});
}

TEST_CASE("a slow rank in a group with asynchronous calls is not taken for a deadlock") {
  const auto body = [](rank& self) {
    group all = self.split(0);
    std::array<int, 1> data{};
    all.async().all_reduce(data, sum).wait();
    all.barrier();
    all.barrier();
    // Long enough for the others to hold an inquest.
    if (self.id() % 2 == 1) std::this_thread::sleep_for(std::chrono::milliseconds(400));
    all.barrier();
  };
  check_all_say(endings_of({2, 4, 2}, body), {"no failure"});
}

TEST_CASE("a run that is cancelled in one process is cancelled in all") {
  const bool is_early = GENERATE(false, true);
  const outcomes endings = endings_of({3, 6, 2}, [&](runtime& rt, process_group& processes) {
    std::stop_source source;
    if (is_early && processes.id() == 1) source.request_stop();
    const auto body = [&](rank& self) {
      if (self.id() == 2) source.request_stop();
      while (true) self.sync();
    };
    rt.run(6, body, {.stop = source.get_token(), .across = &processes});
  });
  check_all_say(endings, {"cancelled: the run was cancelled for ranks 2-3 of process 1"});
}

TEST_CASE("a run that cannot start is refused in every process") {
  const auto refusals = [](std::size_t ranks_in_first, std::size_t ranks, std::size_t last_stack) {
    return endings_of({3, 3, 1}, [=](runtime& rt, process_group& processes) {
      rt.run(processes.id() == 0 ? ranks_in_first : ranks, [](rank&) {},
             {.stack_size = processes.id() == 2 ? last_stack : 1 << 20, .across = &processes});
    });
  };
  check_all_say(refusals(6, 7, 1 << 20),
                {"processes disagree", "asked for 6 ranks", "asked for 7 ranks"});
  check_all_say(refusals(2, 2, 1 << 20), {"cannot run 2 ranks across 3 processes"});
  check_all_say(refusals(0, 0, 1 << 20), {"cannot run 0 ranks"});
  const outcomes endings = refusals(6, 6, 1);
  check_all_say(endings, {"error: ", "stack"});
  CHECK_THAT(endings[0], says("ranks 4-5 of process 2") && says("could not start"));
}

TEST_CASE("a stall names the ranks of the process that is missing") {
  const bool has_two_groups = GENERATE(false, true);
  const outcomes reports = in_processes(2, [&](process_group& processes) {
    process_group latch = processes.split(0);
    std::string report;
    runtime_options options = with_workers(1);
    options.stall.timeout = std::chrono::milliseconds(processes.id() == 0 ? 100 : 0);
    // A loaded machine may stall anywhere, and only the last call is of interest.
    options.stall.handler = [&](const stall& found) {
      if (!report.empty() || found.message.find("1 called barrier") == std::string::npos) return;
      report = found.message + (found.missing == std::vector<std::size_t>{2, 3} ? "" : " (others)");
      latch.barrier();
    };
    const auto body = [&](rank& self) {
      group part = self.split(has_two_groups ? static_cast<std::int64_t>(self.id() % 2) : 0);
      if (self.id() == 2) latch.barrier();
      part.barrier();
    };
    runtime(options).run(4, body, {.across = &processes});
    return report;
  });
  CHECK_THAT(reports[0],
             says("ranks 2-3 had not arrived; waiting for process 1") && !says("(others)"));
}

TEST_CASE("a process group's own calls fail in all, and for good") {
  const int fault = GENERATE(0, 1, 2);
  const outcomes endings = in_processes(3, [&](process_group& processes) -> std::string {
    processes.barrier();
    if (processes.id() == 2 && fault == 0) return "process 2";
    if (processes.id() == 2 && fault == 1) processes.fail("out of cheese");
    const std::size_t root = processes.id() == 2 && fault == 2 ? 1 : 0;
    const std::string first = message_of([&] { std::ignore = processes.broadcast(1, root); });
    return message_of([&] { processes.barrier(); }).empty() ? "it went on" : first;
  });
  check_all_say(endings, {"process 2", fault == 1 ? "out of cheese" : fault == 2 ? "root 1" : ""});
}

}  // namespace
}  // namespace lockstep::test
