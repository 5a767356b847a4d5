// Seeded races of joins, leaves, timeouts and throws against the ends of phases.

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include <lockstep/dynamic_barrier.hpp>
#include <lockstep/dynamic_reduction.hpp>

#include "support/catch.hpp"
#include "support/machines.hpp"
#include "support/threads.hpp"

namespace {

using namespace std::chrono_literals;
using namespace lockstep;
using namespace lockstep::test;

constexpr std::size_t threads = 4;

struct member_failed {};

// What one name's holders believe, and what the completions saw. Nothing here is atomic, so that
// ThreadSanitizer checks the barrier's ordering too.
struct ledger {
  std::vector<std::uint64_t> claimed;
  std::vector<std::uint64_t> seen;
  std::uint64_t missed = 0;
  std::uint64_t joins = 0;
};

// Each thread acts for several members, as a worker does for its fibers.
class stress {
 public:
  stress(const dynamic_options& options, std::size_t members_each, std::uint64_t phases)
      : members_each_(members_each),
        phases_(phases),
        ledgers_(threads * members_each),
        round_(options, [this](const phase_summary& summary) { record(summary); }) {}

  void run(unsigned seed) {
    on_threads(threads + 1, [&](std::size_t thread) {
      if (thread == threads) return watch();
      std::minstd_rand random(seed * 100 + static_cast<unsigned>(thread) + 1);
      while (round_.phase() < phases_) {
        try {
          live(thread, random);
        } catch (const member_failed&) {
          dawdle(random);
        }
      }
    });
    CHECK(faults_ == 0);
    CHECK(round_.members() == 0);
    CHECK(completed_ == round_.phase());
    for (const ledger& each : ledgers_) {
      const bool every_arrival_counted_once = each.claimed == each.seen;
      CHECK(every_arrival_counted_once);
    }
  }

  std::uint64_t total(std::uint64_t ledger::* count) const {
    std::uint64_t sum = 0;
    for (const ledger& each : ledgers_) sum += each.*count;
    return sum;
  }

 private:
  void expect(bool holds) { faults_ += holds ? 0 : 1; }

  void record(const phase_summary& summary) {
    expect(summary.phase == completed_++ && !summary.took_part.empty());
    expect(std::ranges::adjacent_find(summary.took_part, std::greater_equal()) ==
           summary.took_part.end());
    expect(summary.missed.empty() == (summary.cause == closed_by::everyone));
    for (const auto name : summary.took_part) {
      ledgers_[std::stoul(std::string(name))].seen.push_back(summary.phase);
    }
  }

  void watch() {
    for (std::uint64_t phase = 0; phase < phases_; phase += 97) {
      while (!round_.observe_for(phase, 1ms)) expect(round_.members() <= ledgers_.size());
      expect(round_.phase() > phase);
    }
  }

  // Ends by throwing, or when there have been enough phases.
  void live(std::size_t thread, std::minstd_rand& random) {
    std::vector<dynamic_barrier::member> own(members_each_);
    std::vector<bool> is_in(members_each_);
    while (round_.phase() < phases_) {
      // Join first: a member that joined after its thread had begun to wait would hold that up.
      for (std::size_t at = 0; at < own.size(); ++at) {
        if (is_in[at]) continue;
        own[at] = round_.join(std::to_string(thread * members_each_ + at));
        ++ledgers_[thread * members_each_ + at].joins;
        is_in[at] = true;
      }
      if (random() % 4 == 0) dawdle(random);

      // Only the members that are furthest behind move, so that none waits for its own thread.
      const auto phase =
          std::ranges::min_element(own, {}, &dynamic_barrier::member::phase)->phase();
      std::vector<std::size_t> moved;
      for (std::size_t at = 0; at < own.size(); ++at) {
        if (own[at].phase() != phase) continue;
        if (random() % 512 == 0) throw member_failed();
        if (random() % 64 != 0) is_in[at] = arrive(own[at], ledgers_[thread * members_each_ + at]);
        if (own[at].phase() == phase || random() % 64 == 0) is_in[at] = false;
        if (is_in[at]) {
          moved.push_back(at);
        } else {
          own[at].leave();
        }
      }
      for (const std::size_t at : moved) {
        if (own[at].phase() != phase + 1) continue;
        if (random() % 8 != 0 || !own[at].wait_for(20us)) own[at].wait();
        expect(round_.phase() > phase);
      }
    }
  }

  // Says whether it is still a member.
  bool arrive(dynamic_barrier::member& member, ledger& own) {
    const std::uint64_t due = member.phase();
    // Only a thread's sole member may block here.
    const arrival mine =
        members_each_ == 1 && due % 4 != 0 ? member.arrive_and_wait() : member.arrive();
    expect(mine.phase == due);
    if (mine.took_part()) own.claimed.push_back(mine.phase);
    own.missed += mine.took_part() ? 0U : 1U;
    return mine.status != attendance::evicted;
  }

  std::size_t members_each_;
  std::uint64_t phases_;
  std::vector<ledger> ledgers_;
  std::uint64_t completed_ = 0;
  std::atomic<int> faults_ = 0;
  dynamic_barrier round_;
};

void stress_every_policy(std::uint64_t phases_each) {
  const layout far_apart(odd_server());
  const std::vector<std::pair<dynamic_options, std::size_t>> cases{
      {{}, 1},
      {{}, 3},
      {{.layout = far_apart}, 5},
      {{.quorum_count = 3}, 1},
      {{.quorum_share = 0.6}, 3},
      {{.quorum_count = 2, .late = late_policy::evict}, 1},
      {{.deadline = 30us}, 1},
      {{.deadline = 30us, .layout = far_apart}, 4},
      {{.deadline = 30us, .late = late_policy::evict}, 4},
      {{.quorum_share = 0.9, .deadline = 30us}, 3}};
  unsigned seed = 0;
  for (const auto& [options, members_each] : cases) {
    CAPTURE(++seed);
    stress test(options, members_each, phases_each);
    test.run(seed);
    CHECK(test.total(&ledger::joins) > threads * members_each);
    const bool can_cut = options.quorum_count > 0 || options.quorum_share > 0 || options.deadline;
    if (!can_cut) CHECK(test.total(&ledger::missed) == 0);
  }
}

struct decision {
  std::vector<std::string> took_part;
  std::vector<float> mean;

  bool operator==(const decision&) const = default;
};

constexpr std::size_t size = 600;

dynamic_reduction<>::completion into(std::vector<decision>& log) {
  return [&log](const phase_summary& summary, std::span<const float> mean, double) {
    log.push_back(
        {{summary.took_part.begin(), summary.took_part.end()}, {mean.begin(), mean.end()}});
  };
}

// Depends on the phase, so a late contribution that leaked into another would change its mean.
void contribute(dynamic_reduction<>::member& member) {
  std::minstd_rand random(
      static_cast<unsigned>(member.phase() * 256 + static_cast<unsigned>(member.name()[0])));
  std::vector<float> values(size);
  for (float& value : values) value = static_cast<float>(random()) / 3e5F;
  member.arrive(values, static_cast<double>(random() % 10));
}

}  // namespace

TEST_CASE("no arrival is lost or doubled while members come, go and straggle") {
  stress_every_policy(2'000);
}

TEST_CASE("the same, for a million phases", "[.long]") { stress_every_policy(100'000); }

// Without a completion function the last arrival itself opens the gate, until a change holds it.
TEST_CASE("nobody passes early while guests come and go at a barrier with no completion") {
  constexpr std::uint64_t phases = 20'000;
  const std::size_t regulars = GENERATE(2U, 3U);
  dynamic_barrier round;
  std::vector<dynamic_barrier::member> all(regulars);
  for (std::size_t i = 0; i < regulars; ++i) all[i] = round.join(std::to_string(i));
  std::vector<std::array<std::uint64_t, 2>> written(regulars);
  std::atomic<int> faults = 0;
  on_threads(regulars + 1, [&](std::size_t index) {
    std::minstd_rand random(static_cast<unsigned>(index) + 1);
    while (index == regulars && round.phase() < phases) {
      dawdle(random);
      auto guest = round.join("guest");
      if (random() % 2 == 0) guest.arrive();
      if (random() % 2 == 0) guest.wait();
      if (round.phase() > guest.phase()) ++faults;
    }
    if (index == regulars) return;
    auto member = std::move(all[index]);
    for (std::uint64_t phase = 0; phase < phases; ++phase) {
      written[index][phase % 2] = phase;
      if (member.arrive_and_wait().phase != phase) ++faults;
      for (const auto& other : written) faults += other[phase % 2] == phase ? 0 : 1;
    }
  });
  CHECK(faults == 0);
}

TEST_CASE("the log of who took part replays to the same bits") {
  std::vector<decision> log;
  dynamic_reduction live(size, {.quorum_count = 3, .deadline = 200us}, into(log));
  std::vector<dynamic_reduction<>::member> all;
  for (const char* name : {"a", "b", "c", "d", "e"}) all.push_back(live.join(name));
  std::vector<std::vector<std::pair<std::uint64_t, float>>> received(all.size());
  on_threads(all.size(), [&](std::size_t index) {
    std::minstd_rand random(static_cast<unsigned>(index) + 1);
    auto member = std::move(all[index]);
    while (member.phase() < 300) {
      dawdle(random);
      contribute(member);
      if (const auto result = member.wait(); result.took_part()) {
        received[index].emplace_back(result.phase, result.mean.back());
      }
    }
  });
  REQUIRE(log.size() >= 300);
  CHECK(std::ranges::any_of(log, [](const decision& each) { return each.took_part.size() < 5; }));
  for (const auto& results : received) {
    CHECK(std::ranges::all_of(
        results, [&](const auto& each) { return log[each.first].mean.back() == each.second; }));
  }

  std::vector<decision> replayed;
  dynamic_reduction replay(size, {}, into(replayed));
  for (const decision& logged : log) {
    all.clear();
    for (const std::string& name : logged.took_part) all.push_back(replay.join(name));
    std::for_each(all.rbegin(), all.rend(), contribute);
  }
  const bool is_same = replayed == log;
  CHECK(is_same);
}
