#include <atomic>
#include <csignal>
#include <deque>
#include <latch>
#include <set>

#include <sys/wait.h>

#include <lockstep/lockstep.hpp>

#include "support/catch.hpp"
#include "support/threads.hpp"

namespace lockstep::test {
namespace {

using namespace std::chrono_literals;

// Uses about so many KiB of stack.
[[gnu::noinline]] int dig(int kibibytes) {
  char frame[1000];
  asm volatile("" : : "r"(frame) : "memory");
  const int below = kibibytes > 1 ? dig(kibibytes - 1) : 0;
  asm volatile("" : : "r"(frame) : "memory");
  return below + 1;
}

}  // namespace

TEST_CASE("thousands of ranks run, each on one thread, on stacks that are kept") {
#ifdef LOCKSTEP_TEST_SANITIZED  // a sanitizer has mappings and megabytes of its own for each fiber
  constexpr std::size_t n = 200;
#else
  constexpr std::size_t n = 20'000;
#endif
  runtime rt({.workers = 3});
  std::vector<std::set<std::uintptr_t>> stacks;
  for (int run = 0; run < 2; ++run) {
    std::atomic<int> faults = 0;
    std::vector<std::uintptr_t> frames(n);
    rt.run(n, [&](rank& self) {
      const pid_t thread = gettid();
      frames[self.id()] = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
      mailbox<std::size_t> mail(self);
      mail.send((self.id() + 1) % n, self.id());
      self.sync();
      faults += self.all_reduce(mail[0], sum) != n * (n - 1) / 2 || gettid() != thread;
    });
    CHECK(faults == 0);
    stacks.emplace_back(frames.begin(), frames.end());
  }
  CHECK(stacks[0].size() == n);
  CHECK((stacks[0] == stacks[1]));
}

TEST_CASE("more stacks than the system allows is a clear error") {
  runtime rt({.workers = 2});
  const auto nothing = [](rank&) {};
  CHECK_THROWS_WITH(rt.run(2'000'000'000, nothing), says("fewer ranks") && says("max_map_count"));
  CHECK_THROWS_WITH(rt.run(3, nothing, {.stack_size = 100}), says("stack_size is 100"));
  CHECK_NOTHROW(rt.run(3, nothing));
}

TEST_CASE("stacks have the size asked for, and a guard") {
  runtime rt({.workers = 1});
  std::atomic<int> depth = 0;
  rt.run(2, [&](rank&) { depth = dig(1000); }, {.stack_size = std::size_t{4} << 20});
  CHECK(depth == 1000);
#ifndef LOCKSTEP_TEST_SANITIZED  // which would report the overflow, as it should
  const pid_t child = fork();
  if (child == 0) {
    std::signal(SIGSEGV, SIG_DFL);
    // Without a guard this would run on into the stack below, and return.
    runtime({.workers = 1}).run(9, [](rank& self) { dig(self.id() == 8 ? 300 : 1); });
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  CHECK((WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV));
#endif
}

TEST_CASE("each fiber has its own exceptions, in catch blocks and while unwinding") {
  runtime rt({.workers = 2});
  std::atomic<int> faults = 0;
  rt.run(7, [&](rank& self) {
    const std::string own = "rank " + std::to_string(self.id());
    faults += own != message_of([&] {
                try {
                  const std::shared_ptr<void> guard(nullptr, [&](void*) {
                    self.sync();
                    faults += std::uncaught_exceptions() != 1;
                  });
                  throw std::runtime_error(own);
                } catch (...) {
                  self.sync();
                  faults += std::uncaught_exceptions() != 0;
                  throw;
                }
              });
  });
  CHECK(faults == 0);
}

TEST_CASE("several runtimes run fibers at once, and one inside another's fiber") {
  std::atomic<int> total = 0;
  on_threads(2, [&](std::size_t) {
    runtime rt({.workers = 2});
    rt.run(5, [&](rank& outer) {
      if (outer.id() == 1)
        runtime({.workers = 1}).run(3, [&](rank& self) { total += self.all_reduce(1, sum); });
      total += rt.reduce(10, 0, sum, [](range) { return 1; });
      outer.sync();
    });
  });
  CHECK(total == 2 * (9 + 50));
}

TEST_CASE("fibers take turns at every barrier, with each other and with threads") {
  runtime rt({.workers = GENERATE(1U, 3U)});
  constexpr std::size_t n = 40;
  barrier<> all(n + 1);
  tournament_barrier tournament(n);
  std::deque<sense_barrier> pairs;  // more than one thread can sleep on at once
  for (std::size_t pair = 0; pair < n / 2; ++pair) pairs.emplace_back(2);
  auto doomed = std::make_unique<barrier<>>(n);
  std::atomic_flag is_destroyed;
  std::atomic<std::size_t> arrivals = 0;
  std::atomic<int> faults = 0;
  constexpr std::size_t rounds = 20;

  const std::jthread outsider([&] {
    for (std::size_t round = 0; round < rounds; ++round) {
      std::this_thread::sleep_for(400us);  // so that the workers fall asleep
      all.arrive_and_wait();
    }
  });
  rt.run(n, [&, last = doomed.get()](rank& self) {
    std::minstd_rand random(static_cast<unsigned>(self.id() + 1));
    for (std::size_t round = 1; round <= rounds; ++round) {
      dawdle(random);
      ++arrivals;
      all.arrive_and_wait();
      faults += arrivals != round * n;
      pairs[self.id() % (n / 2)].arrive_and_wait(self.id() / (n / 2));
      tournament.arrive_and_wait(self.id());
    }
    last->arrive_and_wait();
    if (!is_destroyed.test_and_set()) doomed.reset();
  });
  CHECK(faults == 0);
}

TEST_CASE("a fiber's timed wait runs out while its worker waits for something else") {
  runtime rt({.workers = 1});
  barrier<> lonely(2);
  std::string message;
  rt.run(2, [&](rank& self) {
    if (self.id() == 0) message = message_of([&] { lonely.arrive_and_wait_for(2ms); });
    self.sync();
  });
  CHECK_THAT(message, says("timed out"));
}

TEST_CASE("a rank that is alone at a fixed barrier lets others run, and sees them fail") {
  const int form = GENERATE(0, 1, 2, 3);
  runtime rt({.workers = 1});
  barrier<> anonymous(2);
  anonymous.arrive_and_drop();
  sense_barrier indexed(1);
  int crossings = 0;
  const auto body = [&](rank& self) {
    if (self.id() == 1) throw std::domain_error("the other's");
    for (; crossings < 100; ++crossings) {
      if (form == 0) anonymous.arrive_and_wait();
      if (form == 1) anonymous.wait(anonymous.arrive());
      if (form == 2) indexed.arrive_and_wait(0);
      if (form == 3) indexed.wait(indexed.arrive(0));
    }
  };
  CHECK_THROWS_AS(rt.run(2, body), std::domain_error);
  CHECK(crossings < 100);
}

TEST_CASE("a spawned member runs beside the ranks, and fails alone") {
  const spawn_on where = GENERATE(spawn_on::fiber, spawn_on::thread);
  const std::size_t ranks = GENERATE(1U, 2U, 5U);
  runtime rt({.workers = 2});
  std::atomic<std::size_t> faults = 0;
  std::atomic<std::size_t> stragglers = 0;
  rt.run(ranks, [&](rank& self) {
    for (int round = 0; round < 3; ++round) {
      barrier<> gate(2);
      const auto ticket = std::make_shared<int>();
      const spawned member = spawn(
          self, ticket,
          [&](auto&) {
            gate.arrive_and_wait();
            throw std::domain_error("alone");
          },
          where);
      gate.arrive_and_wait();
      faults += message_of([&] { std::rethrow_exception(member.wait()); }) != "alone";
      faults += ticket.use_count() != 1;
      self.sync();
    }
    // It gets its turn although this rank never has to wait for it.
    const spawned quiet = spawn(self, 0, [](int) {}, where);
    while (self.all_reduce(quiet.has_ended() ? 0 : 1, sum) > 0) continue;
    spawn(
        self, 0, [&](int) { stragglers += rt.reduce(1, 0, sum, [](range r) { return r.size(); }); },
        where);
  });
  CHECK(faults == 0);
  CHECK(stragglers == ranks);
}

TEST_CASE("a spawned member's handle still works after it is moved from") {
  runtime rt({.workers = 1});
  std::vector<spawned> handles;
  rt.run([&](rank& self) { handles.push_back(spawn(self, 0, [](int) {})); });
  const std::vector<spawned> taken(std::move_iterator(handles.begin()),
                                   std::move_iterator(handles.end()));
  CHECK(taken[0].has_ended());
  CHECK(handles[0].wait() == nullptr);
}

TEST_CASE("ranks and spawned members average at a dynamic barrier, and one that throws leaves it") {
  const spawn_on where = GENERATE(spawn_on::fiber, spawn_on::thread);
  runtime rt({.workers = GENERATE(1U, 3U)});
  constexpr std::size_t ranks = 30;
  dynamic_reduction<double> average(1);
  const std::vector one{1.0};
  std::vector<std::vector<double>> weights(ranks);
  rt.run(ranks, [&](rank& self) {
    auto member = average.join("rank " + std::to_string(self.id()));
    if (self.id() == 7) {
      const auto guest = [&](auto& own) {
        for (int phase = 0; phase < 2; ++phase) own.arrive_and_wait(one, 100);
        throw std::domain_error("alone");
      };
      spawn(self, average.join("guest"), guest, where);
    }
    self.sync();
    for (int phase = 0; phase < 4; ++phase) {
      weights[self.id()].push_back(member.arrive_and_wait(one, 1).total_weight);
    }
  });
  CHECK(weights == std::vector(ranks, std::vector<double>{130, 130, 30, 30}));
}

TEST_CASE("a deadline closes a phase although only fibers wait, and a task may not wait") {
  runtime rt({.workers = 1});
  dynamic_barrier round({.deadline = 2ms});
  auto absent = round.join("absent");
  rt.run(3, [&](rank& self) { round.join("rank " + std::to_string(self.id())).arrive_and_wait(); });
  CHECK(round.phase() > 0);
  CHECK_THROWS_WITH(rt.for_each(1, [&](range) { absent.arrive_and_wait(); }), says("task"));
}

TEST_CASE("a member that never has to wait still learns that the run has failed") {
  const spawn_on where = GENERATE(spawn_on::fiber, spawn_on::thread);
  runtime rt({.workers = 1});
  dynamic_barrier round({.quorum_count = GENERATE(0U, 1U)});
  std::string told;
  const auto for_ever = [&](auto& member) {
    told = message_of([&] {
      while (true) member.arrive_and_wait();
    });
  };
  const auto body = [&](rank& self) {
    spawn(self, round.join("alone"), for_ever, where);
    round.observe(3);
    throw std::domain_error("the rank's");
  };
  CHECK_THROWS_AS(rt.run(body), std::domain_error);
  CHECK_THAT(told, says("rank 0 failed"));
}

TEST_CASE("a fiber that polls a dynamic barrier lets the others arrive") {
  runtime rt({.workers = 1});
  dynamic_barrier round;
  int fruitless = 0;
  rt.run(3, [&](rank& self) {
    auto member = round.join(std::to_string(self.id()));
    self.sync();
    member.arrive();
    while (!member.wait_for(0s) && fruitless < 100) ++fruitless;
  });
  CHECK(fruitless < 100);
}

TEST_CASE("a spawned member may not act as its rank") {
  const spawn_on where = GENERATE(spawn_on::fiber, spawn_on::thread);
  runtime rt({.workers = 1});
  std::vector<std::string> said;
  rt.run([&](rank& self) {
    mailbox<int> mail(self);
    const auto trespass = [&](int) {
      said = {message_of([&] { self.sync(); }), message_of([&] { mail.send(0, 1); }),
              message_of([&] { self.yield(); })};
    };
    spawn(self, 0, trespass, where).wait();
  });
  for (const unsigned i : {0U, 1U, 2U}) CHECK_THAT(said.at(i), says("only that rank's own body"));
}

TEST_CASE("a stall names a member that outlasts the ranks") {
  std::atomic<bool> is_named = false;
  const auto handler = [&](const stall& found) {
    if (found.missing.empty() && found.message.ends_with("spawned by rank 1 had not ended"))
      is_named = true;
  };
  runtime rt({.workers = 2, .stall = {10ms, handler}});
  rt.run([&](rank& self) {
    const auto linger = [&](int) { eventually([&] { return is_named.load(); }); };
    if (self.id() == 1) spawn(self, 0, linger, spawn_on::thread);
  });
  CHECK(is_named);
}

TEST_CASE("when the run fails, a spawned member's wait ends") {
  const spawn_on where = GENERATE(spawn_on::fiber, spawn_on::thread);
  runtime rt({.workers = 1});
  barrier<> never_met(2);
  std::string told;
  const auto body = [&](rank& self) {
    spawn(self, 0, [&](int) { told = message_of([&] { never_met.arrive_and_wait(); }); }, where);
    self.yield();
    throw std::domain_error("the rank's");
  };
  CHECK_THROWS_AS(rt.run(body), std::domain_error);
  CHECK_THAT(told, says("rank 0 failed"));
}

}  // namespace lockstep::test
