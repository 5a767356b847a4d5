// Ranks that disagree, pass bad arguments or fail in the middle of a collective.

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <stdexcept>
#include <stop_token>
#include <thread>
#include <vector>

#include <lockstep/runtime.hpp>

#include "support/catch.hpp"
#include "support/threads.hpp"

namespace lockstep::test {
namespace {

using algorithm = collective_algorithm;
using floats = std::span<float>;
using counts = std::vector<std::size_t>;

struct disagreement {
  std::function<void(rank&, bool is_odd_one, floats in, floats out)> call;
  std::string usual;
  std::string odd;
};

std::vector<disagreement> disagreements(std::size_t n) {
  const std::string length = std::to_string(n);
  return {
      {[n](rank& self, bool is_odd, floats in, floats) {
         self.all_reduce(in.first(n + is_odd), sum);
       },
       "all_reduce of " + length + " float with sum", "of " + std::to_string(n + 1) + " float"},
      {[n](rank& self, bool is_odd, floats in, floats) {
         is_odd ? self.all_reduce(in.first(n), max) : self.all_reduce(in.first(n), sum);
       },
       "with sum", "with max"},
      {[n](rank& self, bool is_odd, floats in, floats) {
         std::vector<int> other(n);
         is_odd ? self.all_reduce(other, sum) : self.all_reduce(in.first(n), sum);
       },
       "float", " int with sum"},
      {[n](rank& self, bool is_odd, floats in, floats) { self.broadcast(in.first(n), is_odd); },
       "root 0", "root 1"},
      {[n](rank& self, bool is_odd, floats in, floats out) {
         is_odd ? self.sync() : self.all_gather(in.first(n), out.first(n * self.size()));
       },
       "called all_gather", "called sync"},
      {[n](rank& self, bool is_odd, floats in, floats out) {
         counts each(self.size(), n);
         each[0] += is_odd;
         self.all_gather(in.first(n), out.first(n * self.size() + is_odd), each);
       },
       "(counts " + length, "(counts " + std::to_string(n + 1)},
      {[n](rank& self, bool is_odd, floats in, floats out) {
         self.all_to_all(in.first(n * self.size()), (is_odd ? in : out).first(n * self.size()));
       },
       "called all_to_all", "(in place)"},
      {[n](rank& self, bool is_odd, floats in, floats out) {
         const counts sent(self.size(), n);
         counts expected = sent;
         expected[0] += is_odd;
         self.all_to_all(in.first(n * self.size()), out.first(n * self.size() + is_odd), sent,
                         expected);
       },
       "rank 0 sends " + length + " items to rank 1", "expects " + std::to_string(n + 1)},
      {[n](rank& self, bool is_odd, floats in, floats) {
         self.async().all_reduce(in.first(n + is_odd), sum).wait();
       },
       "asynchronously called all_reduce of " + length, "of " + std::to_string(n + 1)},
  };
}

TEST_CASE("ranks that disagree all get an error, before any buffer is written") {
  const auto [workers, ranks] =
      GENERATE(table<std::size_t, std::size_t>({{1, 3}, {2, 2}, {3, 3}, {2, 5}}));
  const algorithm forced = GENERATE(algorithm::automatic, algorithm::tree, algorithm::hierarchical);
  const std::size_t n = GENERATE(1U, 1000U);
  runtime rt({.workers = workers});
  for (const disagreement& each : disagreements(n)) {
    std::atomic<std::size_t> told = 0;
    std::atomic<std::size_t> untouched = 0;
    const auto body = [&](rank& self) {
      const auto own = static_cast<float>(self.id() + 1);
      std::vector<float> memory(20 * n, own);
      const std::string message = message_of([&] {
        self.barrier();
        each.call(self, self.id() == 1, floats(memory).first(10 * n), floats(memory).last(10 * n));
      });
      told += message.find(each.odd) != std::string::npos;
      untouched += std::ranges::all_of(memory, [&](float value) { return value == own; });
    };
    CHECK_THROWS_WITH(rt.run(ranks, body, {.collectives = {forced}}),
                      says("disagree") && says(each.usual) && says(each.odd));
    CHECK(told == ranks);
    CHECK(untouched == ranks);
  }
}

TEST_CASE("bad arguments are refused at the call, which can then be made again") {
  runtime rt({.workers = 2});
  std::vector<std::string> said;
  float total = 0;
  rt.run(2, [&](rank& self) {
    std::vector<float> memory(12, 1);
    const floats all(memory);
    if (self.id() == 1) {
      said = {
          message_of([&] { self.broadcast(all, 2); }),
          message_of([&] { self.broadcast(all, SIZE_MAX); }),
          message_of([&] { self.all_reduce(all.first(4), all.last(5), sum); }),
          message_of([&] { self.all_reduce(all.first(8), all.last(8), sum); }),
          message_of([&] { self.all_gather(all.first(6), all); }),
          message_of([&] { self.gather(all.first(2), all.last(5), 1); }),
          message_of([&] { self.scatter(all.first(4), all.last(2), counts{2}, 0); }),
          message_of([&] { self.scatter(all.first(4), all.last(2), counts{1, 3}, 0); }),
          message_of([&] { self.all_gather(all.first(2), all.last(1), counts{SIZE_MAX, 2}); }),
          message_of([&] { self.all_to_all(all.first(5), all.last(5)); }),
          message_of([&] { self.all_to_all(all, all, counts{4, 8}, counts{8, 4}); }),
          message_of([&] { self.async().broadcast(all, 7).wait(); }),
      };
    }
    self.async().all_reduce(all, sum).wait();
    self.all_reduce(all, sum);
    if (self.id() == 0) total = memory[11];
  });
  const std::array expected = {"root 2, but the ranks are 0 to 1",
                               "root -1",
                               "an output of 5 items, but its input has 4",
                               "partly overlap",
                               "the input must start at item 6 of the output",
                               "blocks add up to 4",
                               "1 counts for 2 ranks",
                               "its own count is 3",
                               "a count of -1",
                               "do not divide among 2 ranks",
                               "different send and receive counts",
                               "root 7"};
  for (std::size_t i = 0; i < expected.size(); ++i) {
    CHECK_THAT(said.at(i), says(expected[i]) && says("rank 1 called") && says("misuse_test.cpp:"));
  }
  CHECK(total == 4);
}

// A sanitizer would see a worker that went on using the buffer of a rank that has unwound.
TEST_CASE("a run that fails in mid-collective frees no buffer that is in use") {
  const auto [workers, ranks] = GENERATE(table<std::size_t, std::size_t>({{2, 2}, {3, 7}}));
  const algorithm forced = GENERATE(algorithm::tree, algorithm::sliced, algorithm::hierarchical);
  const bool is_async = GENERATE(false, true);
  const bool throws = GENERATE(false, true);
  runtime rt({.workers = workers});
  for (int fuse = 1; fuse < 9000; fuse = 3 * fuse + 1) {
    std::stop_source stop;
    std::atomic<int> left = fuse;
    const auto add = [&](int a, int b) {
      if (--left == 0) throws ? throw std::domain_error("the operation's") : stop.request_stop();
      return a + b;
    };
    const auto body = [&](rank& self) {
      while (true) {
        std::vector<int> values(1000);
        is_async ? self.async().all_reduce(values, add).wait() : self.all_reduce(values, add);
      }
    };
    CHECK_THROWS_WITH(
        rt.run(ranks, body, {.stop = stop.get_token(), .collectives = {forced, 1024}}),
        says(throws ? "the operation's" : "cancelled"));
  }
}

TEST_CASE("in a failed run, destroying a handle waits for the piece that is being done") {
  runtime rt({.workers = 3});
  std::stop_source stop;
  std::atomic<int> destroying = 0;
  std::atomic<bool> is_adding = false;
  std::atomic<int> left_early = 0;
  const auto add = [&](int a, int b) {
    stop.request_stop();
    is_adding = true;
    eventually([&] { return destroying == 2; });
    for (int i = 0; i < 200; ++i) std::this_thread::yield();
    is_adding = false;
    return a + b;
  };
  const auto body = [&](rank& self) {
    std::vector<int> values(1);
    pending work = self.async().all_reduce(values, add);
    eventually([&] { return is_adding.load(); });
    ++destroying;
    work = {};
    left_early += is_adding;
  };
  CHECK_THROWS_WITH(
      rt.run(body, {.stop = stop.get_token(), .collectives = {.progress_worker = true}}),
      says("cancelled"));
  CHECK(left_early == 0);
}

TEST_CASE("the environment forces the algorithm and the chunk, and bad settings are named") {
  runtime rt({.workers = 2});
  // In a staged reduction, both ranks do all the arithmetic.
  const auto additions = [&](const char* name, const char* value) {
    setenv(name, value, 1);  // NOLINT(concurrency-mt-unsafe)
    std::atomic<int> count = 0;
    const std::string failure = message_of([&] {
      rt.run([&](rank& self) {
        std::vector<int> values(100);
        self.all_reduce(values, [&](int a, int) { return ++count, a; });
      });
    });
    unsetenv(name);  // NOLINT(concurrency-mt-unsafe)
    return failure.empty() ? std::to_string(count) : failure;
  };
  CHECK(additions("LOCKSTEP_ALGORITHM", "staged") == "200");
  CHECK(additions("LOCKSTEP_ALGORITHM", "sliced") == "100");
  CHECK(additions("LOCKSTEP_CHUNK_BYTES", "400") == "200");
  CHECK(additions("LOCKSTEP_CHUNK_BYTES", "399") == "100");
  CHECK_THAT(additions("LOCKSTEP_ALGORITHM", "ring"), says("LOCKSTEP_ALGORITHM is \"ring\""));
  CHECK_THAT(additions("LOCKSTEP_CHUNK_BYTES", "4k"), says("LOCKSTEP_CHUNK_BYTES is \"4k\""));
  CHECK_THROWS_WITH(rt.run([](rank&) {}, {.collectives = {.chunk_bytes = SIZE_MAX}}),
                    says("-1 bytes"));
}

}  // namespace
}  // namespace lockstep::test
