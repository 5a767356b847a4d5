// The three fixed barriers. In each phase everyone writes a plain word, crosses, and adds up the
// words of all. Most rounds end by breaking the barrier, which all must see in the same phase.

#include <array>
#include <chrono>
#include <functional>
#include <type_traits>
#include <vector>

#include "soak/checks.hpp"
#include "soak/scenarios.hpp"
#include "soak/setting.hpp"

namespace lockstep::soak {
namespace {

using breakage = broken_barrier::reason;

struct crossing_plan {
  std::uint64_t seed;
  std::size_t participants;
  std::size_t phases;
  std::size_t culprit;
  std::optional<breakage> ending;  // in the phase after those
};

// `index` is empty for an anonymous barrier.
template <class Barrier, class... Index>
void cross(Barrier& gate, dice& own, Index... index) {
  dawdle(own);
  if (own.one_in(2)) return gate.arrive_and_wait(index...);
  auto token = gate.arrive(index...);
  dawdle(own);
  gate.wait(std::move(token));
}

template <class Barrier, class... Index>
void see_it_break(Barrier& gate, const crossing_plan& plan, bool is_culprit, Index... index) {
  const bool strikes = is_culprit && may_inject();
  if (strikes && plan.ending == breakage::timed_out) return;
  if (strikes && plan.ending == breakage::aborted) gate.abort();
  try {
    if (plan.ending == breakage::timed_out && may_inject()) {
      gate.arrive_and_wait_for(index..., std::chrono::microseconds(plan.seed % 2000));
    } else {
      gate.arrive_and_wait(index...);
    }
  } catch (const broken_barrier& broken) {
    return expect(broken.cause() == plan.ending, std::string("wrong error: ") + broken.what());
  } catch (const injected&) {
    return;
  }
  fail("missing error: the barrier did not break");
}

template <class Barrier, class... Index>
void take_part(Barrier& gate, const crossing_plan& plan,
               std::array<std::vector<std::uint64_t>, 2>& words, std::size_t self, Index... index) {
  dice own(hash_of(plan.seed, self));
  for (std::size_t phase = 0; phase < plan.phases; ++phase) {
    std::vector<std::uint64_t>& row = words[phase % 2];
    row[self] = hash_of(for_parallel(plan.seed), phase, self);
    cross(gate, own, index...);
    std::uint64_t total = 0;
    std::uint64_t serial = 0;
    for (std::size_t other = 0; other < plan.participants; ++other) {
      total += row[other];
      serial += hash_of(plan.seed, phase, other);
    }
    expect_same(total, serial, "the words written before a barrier");
  }
  if (plan.ending) see_it_break(gate, plan, self == plan.culprit, index...);
}

template <class Barrier>
void cross_together(Barrier&& gate, const crossing_plan& plan, dice& roll) {
  std::array<std::vector<std::uint64_t>, 2> words;
  words.fill(std::vector<std::uint64_t>(plan.participants));
  side_by_side(roll, plan.participants, [&](std::size_t self) {
    if constexpr (requires { gate.arrive_and_wait(); }) {
      take_part(gate, plan, words, self);
    } else {
      take_part(gate, plan, words, self, self);
    }
  });
}

}  // namespace

void cross_barriers(dice& roll) {
  const std::size_t participants = 1 + roll.size_up_to(40);
  const crossing_plan plan{
      .seed = roll.next(),
      .participants = participants,
      .phases = roll.size_up_to(4000 / participants),
      .culprit = roll.below(participants),
      .ending = roll.among<std::optional<breakage>>(
          {std::nullopt, breakage::aborted, breakage::timed_out, breakage::completion_failed})};

  std::size_t completions = 0;
  std::function<void()> complete;
  if (plan.ending == breakage::completion_failed || roll.one_in(2)) {
    complete = [&] {
      if (completions == plan.phases && may_inject()) throw injected();
      ++completions;
    };
  }
  const barrier_options options{.layout = any_layout(roll, participants)};
  const auto count = static_cast<std::ptrdiff_t>(participants);
  if (roll.one_in(3)) {
    cross_together(sense_barrier(participants, complete, options), plan, roll);
  } else if (roll.one_in(2)) {
    cross_together(tournament_barrier(participants, complete, options), plan, roll);
  } else if (complete) {
    cross_together(barrier(count, complete, options), plan, roll);
  } else {
    cross_together(barrier<>(count, {}, options), plan, roll);
  }
  expect_same(completions, complete ? plan.phases : 0, "the number of completions");
}

}  // namespace lockstep::soak
