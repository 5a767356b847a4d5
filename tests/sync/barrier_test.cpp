// What is particular to each barrier.

#include <atomic>
#include <barrier>
#include <cstdlib>

#include <lockstep/barrier.hpp>
#include <lockstep/sense_barrier.hpp>
#include <lockstep/tournament_barrier.hpp>

#include "support/catch.hpp"
#include "support/machines.hpp"
#include "support/threads.hpp"

namespace lockstep::test {
namespace {

using namespace std::chrono_literals;

// Uses all of the standard's interface, and returns how many had worked at each completion.
template <template <class> class Barrier>
std::vector<int> standard_program() {
  std::atomic<int> worked = 0;
  std::vector<int> history;
  auto note = [&]() noexcept { history.push_back(worked.exchange(0)); };
  Barrier<decltype(note)> gate(5, note);
  static_assert(decltype(gate)::max() > 65'535);
  on_threads(4, [&](std::size_t index) {
    for (std::size_t phase = 0; phase < 5; ++phase) {
      ++worked;
      if (index == 0) {
        typename decltype(gate)::arrival_token token = gate.arrive(2);
        std::as_const(gate).wait(std::move(token));
      } else if (phase == index) {
        return gate.arrive_and_drop();
      } else {
        gate.arrive_and_wait();
      }
    }
  });
  return history;
}

}  // namespace

TEST_CASE("a program for std::barrier runs the same") {
  CHECK(standard_program<barrier>() == std::vector{4, 4, 3, 2, 1});
  CHECK(standard_program<std::barrier>() == std::vector{4, 4, 3, 2, 1});
  barrier deduced(1);
  barrier move_only(1, [held = std::make_unique<int>()]() noexcept { ++*held; });
  deduced.arrive_and_wait();
  move_only.arrive_and_wait();
}

TEST_CASE("participants drop out until none is left") {
  const std::size_t n = GENERATE(1U, 2U, 4U, 5U, 16U, 40U);
  const bool as_tree = GENERATE(false, true);
  const unsigned seed = GENERATE(1U, 2U, 3U);
  CAPTURE(n, as_tree, seed);
  barrier_options options;
  if (as_tree) options.layout = layout(odd_server());
  barrier<> gate(static_cast<std::ptrdiff_t>(n), {}, options);

  constexpr std::size_t most_phases = 8;
  std::minstd_rand random(seed);
  std::vector<std::size_t> last_phase(n);
  for (std::size_t& each : last_phase) each = random() % most_phases;
  std::vector<std::atomic<std::ptrdiff_t>> present(most_phases);
  std::atomic<int> faults = 0;
  on_threads(n, [&](std::size_t index) {
    for (std::size_t phase = 0; phase < last_phase[index]; ++phase) {
      ++present[phase];
      gate.arrive_and_wait();
      faults +=
          present[phase] != std::ranges::count_if(last_phase, [&](auto l) { return l >= phase; });
    }
    ++present[last_phase[index]];
    gate.arrive_and_drop();
  });
  CHECK(faults == 0);
  CHECK_THROWS_WITH(gate.arrive_and_wait(), says("more arrivals than participants"));
}

TEST_CASE("counts go past 65,535, up to the maximum") {
  const std::ptrdiff_t n = GENERATE(std::ptrdiff_t{65'536}, 70'001, barrier<>::max());
  barrier_options options;
  if (GENERATE(false, true)) options.layout = layout(big_server());
  int completed = 0;
  barrier gate(n, [&] { ++completed; }, options);
  for (int phase = 0; phase < 30; ++phase) {
    auto token = gate.arrive(n - 1);
    REQUIRE(completed == phase);
    gate.arrive_and_wait();
    gate.wait_until(std::move(token), std::chrono::system_clock::time_point::min());
  }
  CHECK(completed == 30);

  sense_barrier indexed(70'001, [&] { ++completed; });
  for (std::size_t index = 0; index < indexed.participants(); ++index)
    std::ignore = indexed.arrive(index);
  CHECK(completed == 31);
}

TEST_CASE("more threads than seats take turns at one barrier") {
  int completed = 0;
  auto gate = std::make_unique<barrier<std::function<void()>>>(1, [&] { ++completed; });
  std::mutex turn;
  barrier<> all_alive(40);
  on_threads(40, [&](std::size_t) {
    {
      const std::lock_guard lock(turn);
      gate->arrive_and_wait();
    }
    all_alive.arrive_and_wait();
  });
  gate.reset();
  CHECK(completed == 40);
}

TEST_CASE("destroying a barrier releases a thread that is blocked at it") {
  std::atomic<bool> is_blocked = false;
  const stall_options stall{.timeout = 1ms, .handler = [&](const auto&) { is_blocked = true; }};
  auto gate = std::make_unique<sense_barrier>(2, nullptr, barrier_options{.stall = stall});
  std::string message;
  std::jthread waiter(
      [&, raw = gate.get()] { message = message_of([&] { raw->arrive_and_wait(0); }); });
  CHECK(eventually([&] { return is_blocked.load(); }));
  gate.reset();
  waiter.join();
  CHECK_THAT(message, says("destroyed"));
}

TEST_CASE("misuse is named") {
  CHECK_THROWS_WITH(barrier<>(-1), says("-1 participants"));
  CHECK_THROWS_WITH(barrier<>(barrier<>::max() + 1), says("participants"));
  CHECK_THROWS_WITH(sense_barrier(0), says("not 0"));
  CHECK_THROWS_WITH(barrier<>(2).arrive(3), says("3 arrivals"));
  CHECK_THROWS_WITH(barrier<>(2).arrive(0), says("0 arrivals"));
  CHECK_THROWS_WITH(tournament_barrier(2).arrive_and_wait(2), says("no participant 2"));

  barrier anonymous(2, [] {});
  auto token = anonymous.arrive();
  CHECK_THROWS_WITH(anonymous.arrive(2),
                    says("more arrivals than participants") && says("phase 0"));
  CHECK_THROWS_AS(anonymous.wait(std::move(token)), broken_barrier);

  sense_barrier indexed(2);
  std::ignore = indexed.arrive(1);
  CHECK_THROWS_WITH(indexed.arrive(1), says("participant 1 arrived twice"));
  CHECK_THROWS_AS(indexed.arrive_and_wait(0), broken_barrier);
}

TEST_CASE("a sleeper calls while_waiting, whose exception breaks the barrier") {
  int calls = 0;
  const auto give_up_at_third = [&](std::chrono::duration<double> waited) {
    CHECK(waited >= (calls + 1) * 10ms);
    if (++calls == 3) throw std::domain_error("enough");
  };
  sense_barrier gate(2, nullptr, {.while_waiting = give_up_at_third});
  CHECK_THROWS_AS(gate.arrive_and_wait(0), std::domain_error);
  CHECK(calls == 3);
  CHECK_THROWS_WITH(gate.arrive_and_wait(1), says("broke in phase 0") && says("enough"));

  barrier<> patient(2, {}, {.while_waiting = [](auto) {}});
  CHECK_THROWS_WITH(patient.arrive_and_wait_for(25ms), says("timed out"));
}

// NOLINTBEGIN(concurrency-mt-unsafe): no other thread is running
TEST_CASE("the environment sets the stall timeout") {
  setenv("LOCKSTEP_STALL_TIMEOUT", "soon", 1);
  CHECK_THROWS_WITH(barrier<>(2), says("LOCKSTEP_STALL_TIMEOUT is \"soon\""));
  setenv("LOCKSTEP_STALL_TIMEOUT", "0.001", 1);
  sense_barrier gate(
      2, nullptr,
      {.stall = {.handler = [&gate](const stall& found) { gate.abort(found.message); }}});
  unsetenv("LOCKSTEP_STALL_TIMEOUT");
  CHECK_THROWS_WITH(gate.arrive_and_wait_for(0, 30s), says("stalled for 0.001 s"));
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace lockstep::test
