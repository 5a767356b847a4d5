#include <array>
#include <chrono>

#include <lockstep/lockstep.hpp>

#include "expect.hpp"

namespace user {
namespace {

using lockstep::broken_barrier;
constexpr std::chrono::minutes ample(1);

void ignore_waits(std::chrono::duration<double>) {}
static_assert(std::is_convertible_v<decltype(&ignore_waits), lockstep::wait_callback>);

void anonymous() {
  int phases = 0;
  lockstep::barrier gate(
      1, [&] { ++phases; },
      lockstep::barrier_options{
          .layout = std::nullopt, .stall = {}, .while_waiting = ignore_waits});
  gate.arrive_and_wait();
  gate.arrive_and_wait_for(ample);
  gate.wait(gate.arrive(1));
  gate.wait_for(gate.arrive(), ample);
  gate.wait_until(gate.arrive(), std::chrono::steady_clock::now() + ample);
  gate.arrive_and_drop();
  expect(phases == 6 && lockstep::barrier<>::max() > 1000);

  lockstep::barrier<> pair(2);
  lockstep::barrier<>::arrival_token token = pair.arrive();
  pair.abort("enough");
  const auto broken = thrown_by<broken_barrier>([&] { pair.wait(std::move(token)); });
  expect(broken.cause() == broken_barrier::reason::aborted && broken.missing_count() == 1);
  static_assert(differ(broken_barrier::reason::completion_failed, broken_barrier::reason::misused));
}

void indexed(lockstep::indexed_barrier& alone) {
  alone.arrive_and_wait(0);
  alone.arrive_and_wait_for(0, ample);
  lockstep::indexed_barrier::arrival_token token = alone.arrive(0);
  alone.wait(std::move(token));
  alone.wait_for(alone.arrive(0), ample);
  alone.wait_until(alone.arrive(0), std::chrono::system_clock::now() + ample);
  expect(alone.participants() < lockstep::indexed_barrier::max_participants);
  alone.abort("enough");
}

void indexed() {
  int phases = 0;
  lockstep::sense_barrier flat(1, [&] { ++phases; }, {});
  lockstep::tournament_barrier tree(1, [&] { ++phases; }, {});
  indexed(flat);
  indexed(tree);
  expect(phases == 10);

  lockstep::sense_barrier pair(2);
  const auto late =
      thrown_by<broken_barrier>([&] { pair.arrive_and_wait_for(0, std::chrono::seconds(0)); });
  expect(late.cause() == broken_barrier::reason::timed_out && late.missing()[0] == 1);
}

void dynamic() {
  using lockstep::attendance;
  const lockstep::dynamic_options options{.quorum_count = 1,
                                          .quorum_share = 0.5,
                                          .deadline = ample,
                                          .late = lockstep::late_policy::evict,
                                          .first_phase = 5,
                                          .layout = std::nullopt,
                                          .stall = {},
                                          .while_waiting = ignore_waits};
  const lockstep::dynamic_barrier::completion note = [](const lockstep::phase_summary& summary) {
    expect(summary.took_part[0] == "quick");
    expect(summary.phase > 5 || summary.missed[0] == "slow");
    expect(summary.phase > 5 || summary.cause == lockstep::closed_by::quorum);
  };
  lockstep::dynamic_barrier gate(options, note);
  lockstep::dynamic_barrier::member quick = gate.join("quick");
  auto slow = gate.join("slow");
  expect(gate.members() == 2 && quick.name() == "quick" && quick.phase() == 5);

  const lockstep::arrival first = quick.arrive();
  quick.wait();
  expect(first.took_part() && first.phase == 5 && first.status == attendance::took_part);
  expect(slow.arrive().status == attendance::evicted);
  expect(quick.arrive_and_wait().took_part() && quick.wait_for(ample));
  gate.observe(5);
  expect(gate.observe_for(6, ample) && gate.phase() < lockstep::dynamic_barrier::max_members);
  quick.leave();
  gate.abort("enough");
  static_assert(differ(attendance::missed, attendance::evicted));
  static_assert(differ(lockstep::late_policy::keep, lockstep::late_policy::evict));
  static_assert(differ(lockstep::closed_by::everyone, lockstep::closed_by::deadline));
}

template <class Real>
void averaging() {
  using reduction = lockstep::dynamic_reduction<Real>;
  const typename reduction::completion note = [](const lockstep::phase_summary&,
                                                 std::span<const Real> mean, double weight) {
    expect(mean[0] == 4 && weight < reduction::max_weight);
  };
  reduction gate(1, {}, note);
  typename reduction::member light = gate.join("light");
  auto heavy = gate.join("heavy");
  expect(light.arrive(std::array<Real, 1>{1}).took_part() && light.name() == "light");
  const typename reduction::result last = heavy.arrive_and_wait(std::array<Real, 1>{5}, 3);
  expect(last.took_part() && last.mean[0] == 4 && last.total_weight == 4);
  expect(light.wait_for(ample) && light.wait().mean[0] == 4 && light.phase() == 1);
  gate.observe(0);
  light.leave();
  expect(gate.observe_for(0, ample) && gate.phase() == 1 && gate.members() == gate.size());
  gate.abort("enough");
}

}  // namespace

void use_barriers() {
  anonymous();
  indexed();
  dynamic();
  averaging<float>();
  averaging<double>();
}

}  // namespace user
