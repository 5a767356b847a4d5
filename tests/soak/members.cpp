// The dynamic barrier: once with joins and leaves whose phases are planned, and once with timing
// left to decide who takes part.

#include <atomic>
#include <chrono>
#include <cmath>
#include <set>
#include <string>
#include <vector>

#include "soak/checks.hpp"
#include "soak/scenarios.hpp"
#include "soak/setting.hpp"

namespace lockstep::soak {
namespace {

// A member for some phases. The first few are the ranks' own, and those spawn the others.
struct stint {
  std::size_t host;
  range phases;
  spawn_on where = spawn_on::fiber;
  bool throws = false;
};

class membership_plan {
 public:
  membership_plan(dice& roll, std::size_t hosts, std::size_t phases)
      : seed_(roll.next()), totals_(phases), serial_(phases) {
    for (std::size_t host = 0; host < hosts; ++host) stints.push_back({host, {0, phases}});
    for (std::size_t guests = roll.size_up_to(30); guests > 0; --guests) {
      const std::size_t first = roll.below(phases);
      stints.push_back({roll.below(hosts), range(first, roll.from(first, phases)),
                        roll.one_in(3) ? spawn_on::thread : spawn_on::fiber, roll.one_in(3)});
    }
    for (std::size_t who = 0; who < stints.size(); ++who) {
      for (const std::size_t phase : stints[who].phases)
        serial_[phase] += hash_of(seed_, who, phase);
    }
  }

  // Relaxed, since it is the barrier that must order the sum.
  void attend(dynamic_barrier::member& member, std::size_t who, std::size_t phase) {
    dice own(hash_of(seed_, phase, who));
    dawdle(own);
    totals_[phase].fetch_add(hash_of(for_parallel(seed_), who, phase), std::memory_order_relaxed);
    const arrival counted = member.arrive_and_wait();
    expect(counted.took_part() && counted.phase == phase, "wrong result: an arrival's phase");
    expect_same(totals_[phase].load(std::memory_order_relaxed), serial_[phase], "a phase's total");
  }

  std::vector<stint> stints;

 private:
  std::uint64_t seed_;
  std::vector<std::atomic<std::uint64_t>> totals_;
  std::vector<std::uint64_t> serial_;
};

double offer_of(std::uint64_t seed, std::string_view name, std::uint64_t phase) {
  return static_cast<double>(hash_of(seed, std::hash<std::string_view>()(name), phase) % 1000);
}

double weight_of(std::string_view name) { return 1 + name.back() % 4; }

dynamic_options any_rules(dice& roll, std::size_t members) {
  dynamic_options rules{.late = roll.among({late_policy::keep, late_policy::evict}),
                        .layout = any_layout(roll, members)};
  if (roll.one_in(3)) rules.quorum_count = roll.from(1, members);
  if (roll.one_in(3)) rules.quorum_share = 0.6;
  if (roll.one_in(3)) rules.deadline = std::chrono::microseconds(roll.size_up_to(1000));
  return rules;
}

}  // namespace

void spawn_members(dice& roll) {
  const std::size_t hosts = roll.size_up_to(12);
  const std::size_t phases = roll.size_up_to(200);
  membership_plan plan(roll, hosts, phases);
  dynamic_barrier round({.layout = any_layout(roll, plan.stints.size())});
  std::vector<dynamic_barrier::member> firsts;
  for (std::size_t who = 0; who < hosts; ++who) firsts.push_back(round.join(std::to_string(who)));

  runtime rt(any_runtime(roll));
  rt.run(hosts, [&](rank& self) {
    dynamic_barrier::member own = std::move(firsts[self.id()]);
    std::vector<std::pair<spawned, bool>> guests;
    for (std::size_t phase = 0; phase < phases; ++phase) {
      for (std::size_t who = hosts; who < plan.stints.size(); ++who) {
        const stint& guest = plan.stints[who];
        if (guest.host != self.id() || guest.phases.start() != phase) continue;
        const auto body = [&plan, &guest, who](dynamic_barrier::member& member) {
          for (const std::size_t each : guest.phases) plan.attend(member, who, each);
          if (guest.throws && may_inject()) throw injected();
        };
        guests.emplace_back(spawn(self, round.join(std::to_string(who)), body, guest.where),
                            guest.throws);
      }
      plan.attend(own, self.id(), phase);
    }
    own.leave();
    for (const auto& [guest, throws] : guests) {
      const bool threw = guest.wait() != nullptr;
      expect(threw == throws, throws ? "missing error: a member's" : "a member threw");
    }
  });
  expect_same(round.members(), std::size_t{0}, "the members that are left");
}

void race_for_quorums(dice& roll) {
  using attendance_list = std::set<std::uint64_t>;
  const std::uint64_t seed = roll.next();
  const std::size_t members = 1 + roll.size_up_to(20);
  const std::size_t arrivals = roll.size_up_to(1500 / members);
  const bool is_aborted = roll.one_in(4);

  std::vector<attendance_list> logged(members);  // by the completion function
  std::vector<attendance_list> told(members);    // to each member
  std::uint64_t phases = 0;
  const auto complete = [&](const phase_summary& phase, std::span<const double> average, double) {
    expect_same(phase.phase, phases++, "the order of the phases");
    double total = 0;
    double weights = 0;
    for (const std::string_view name : phase.took_part) {
      logged.at(std::stoul(std::string(name))).insert(phase.phase);
      total += weight_of(name) * offer_of(seed, name, phase.phase);
      weights += weight_of(name);
    }
    expect(std::abs(average[0] - total / weights) < 1e-9, "wrong result: a weighted mean");
  };
  dynamic_reduction<double> round(1, any_rules(roll, members), complete);

  side_by_side(roll, members, [&](std::size_t self) {
    const std::string name = std::to_string(self);
    dice own(hash_of(seed, self));
    auto member = round.join(name);
    for (std::size_t made = 0; made < arrivals; ++made) {
      dawdle(own);
      const double offer = offer_of(for_parallel(seed), name, member.phase());
      const auto result = member.arrive_and_wait({&offer, 1}, weight_of(name));
      if (result.took_part()) told[self].insert(result.phase);
      if (result.status == attendance::evicted || own.one_in(20)) {
        member.leave();
        dawdle(own);
        member = round.join(name);
      }
    }
  });
  expect_same(told, logged, "who took part in which phase");
  if (!is_aborted) return;

  // One is missing, so only the abort can end the others' wait.
  dynamic_barrier stuck;
  std::vector<dynamic_barrier::member> waiters;
  for (std::size_t who = 0; who < members; ++who)
    waiters.push_back(stuck.join(std::to_string(who)));
  side_by_side(roll, members, [&](std::size_t self) {
    if (self == seed % members && may_inject()) return stuck.abort("injected");
    expect_error<broken_barrier>("injected", [&] { waiters[self].arrive_and_wait(); });
  });
}

}  // namespace lockstep::soak
