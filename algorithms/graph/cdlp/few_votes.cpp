#include "few_votes.hpp"

#include <cstdint>
#include <limits>

#include "targets.hpp"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "few_votes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace lockstep::graph::voting::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class Tag>
HWY_INLINE hn::Vec<Tag> matches(Tag d, hn::Vec<Tag> candidates, std::int32_t vote) {
  return hn::VecFromMask(d, hn::Eq(candidates, hn::Set(d, vote)));
}

/// Each lane is a candidate and counts its votes. A lane past the last vote either repeats a
/// candidate or gets no vote, so it needs no mask.
template <std::size_t MostLanes>
HWY_INLINE vertex winner_in_lanes(const std::int32_t* votes, std::size_t count) {
  const hn::CappedTag<std::int32_t, MostLanes> d;
  const auto nobody = hn::Set(d, std::numeric_limits<std::int32_t>::max());
  auto best = nobody;
  auto best_tally = hn::Zero(d);
  for (std::size_t first = 0; first < count; first += hn::Lanes(d)) {
    const auto candidates = hn::LoadU(d, votes + first);
    // Two votes a step, so that the additions do not wait for one another. A match is -1.
    auto tally = count % 2 == 0 ? hn::Zero(d) : hn::Neg(matches(d, candidates, votes[0]));
    for (std::size_t i = count % 2; i < count; i += 2) {
      tally = hn::Sub(
          tally, hn::Add(matches(d, candidates, votes[i]), matches(d, candidates, votes[i + 1])));
    }
    const auto most = hn::Max(tally, best_tally);
    best = hn::Min(hn::IfThenElse(hn::Eq(best_tally, most), best, nobody),
                   hn::IfThenElse(hn::Eq(tally, most), candidates, nobody));
    best_tally = most;
  }
  const auto leading = hn::Eq(best_tally, hn::MaxOfLanes(d, best_tally));
  return static_cast<vertex>(hn::GetLane(hn::MinOfLanes(d, hn::IfThenElse(leading, best, nobody))));
}

vertex winner(const vertex* votes, std::size_t count) {
  // Vertices are below 2^31, and more instruction sets compare signed numbers.
  const auto* const numbers = reinterpret_cast<const std::int32_t*>(votes);
  return count <= 4 ? winner_in_lanes<4>(numbers, count)
                    : winner_in_lanes<vote_slack>(numbers, count);
}

void describe(few_votes_kernel* kernel) {
  // A vote costs a comparison for each vector of candidates, and about six in a hash table.
  *kernel = {winner, 6 * hn::Lanes(hn::CappedTag<std::int32_t, vote_slack>())};
}

}  // namespace
}  // namespace lockstep::graph::voting::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::graph::voting {

HWY_EXPORT(describe);

few_votes_kernel choose_few_votes_kernel() {
  few_votes_kernel kernel{};
  HWY_DYNAMIC_DISPATCH(describe)(&kernel);
  return kernel;
}

}  // namespace lockstep::graph::voting
#endif
