#include "gather.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

namespace lockstep::graph {
namespace {

using word = arc_tiles::word;
constexpr std::size_t segment_size = std::size_t{1} << arc_tiles::segment_bits;

/// Pairwise, so that the additions do not wait for one another.
template <std::size_t Length, class Real>
inline Real sum_run(const word* sources, const Real* segment) {
  if constexpr (Length == 1) {
    return segment[*sources];
  } else if constexpr (Length == 2) {
    // The loop is bound by loads, so one fetches both indexes. Byte order only swaps the terms.
    std::uint32_t both = 0;
    std::memcpy(&both, sources, sizeof both);
    return segment[both & 0xffffU] + segment[both >> 16U];
  } else {
    constexpr std::size_t half = std::bit_floor(Length - 1);
    return sum_run<half>(sources, segment) + sum_run<Length - half>(sources + half, segment);
  }
}

template <std::size_t Length, class Real>
inline Real sum_weighted_run(const word* sources, const Real* fractions, const Real* segment) {
  if constexpr (Length == 1) {
    return segment[*sources] * *fractions;
  } else {
    constexpr std::size_t half = std::bit_floor(Length - 1);
    return sum_weighted_run<half>(sources, fractions, segment) +
           sum_weighted_run<Length - half>(sources + half, fractions + half, segment);
  }
}

/// Adds each run of a group to its row's sum, and returns the word after the group.
template <std::size_t Length, class Real>
const word* add_group(const word* run, std::size_t runs, const Real* fractions, const Real* segment,
                      double* sums) {
  // The random reads keep the hardware's prefetcher from running far enough ahead in the words.
  constexpr std::size_t lead = 1024;
  if (fractions == nullptr) {
    for (; runs != 0; --runs, run += 1 + Length) {
      __builtin_prefetch(run + lead);
      sums[run[0]] += sum_run<Length>(run + 1, segment);
    }
  } else {
    for (; runs != 0; --runs, run += 1 + Length, fractions += Length) {
      __builtin_prefetch(run + lead);
      __builtin_prefetch(fractions + lead / 2);
      sums[run[0]] += sum_weighted_run<Length>(run + 1, fractions, segment);
    }
  }
  return run;
}

template <class Real, std::size_t... Index>
constexpr auto adders_by_length(std::index_sequence<Index...>) {
  return std::array{&add_group<Index + 1, Real>...};
}

/// A block with more groups than this reads more segments than a share of the L3 cache holds.
constexpr std::size_t most_cached_groups = 16 * arc_tiles::longest_run;

/// Reads the segment of `groups.front()` in order if its tile would fetch most of it anyway: memory
/// delivers a stream sooner than the same lines at random.
template <class Real>
void preload(std::span<const arc_tiles::group> groups, std::span<const Real> segment) {
  constexpr std::size_t values_per_line = 64 / sizeof(Real);
  std::size_t arcs = 0;
  for (const arc_tiles::group& group : groups) {
    if (group.segment != groups.front().segment) break;
    arcs += std::size_t{group.runs} * group.run_length;
  }
  if (arcs < 2 * segment.size() / values_per_line) return;
  const volatile Real* values = segment.data();
  for (std::size_t i = 0; i < segment.size(); i += values_per_line) {
    [[maybe_unused]] const Real fetched = values[i];
  }
}

}  // namespace

template <class Real>
std::vector<double> gather(const arc_tiles::block& block, std::span<const Real> values,
                           const Real* fractions) {
  static constexpr auto adders =
      adders_by_length<Real>(std::make_index_sequence<arc_tiles::longest_run>());

  std::vector<double> sums(block.rows.size());
  const word* next = block.words;
  const std::span groups(block.groups);
  for (std::size_t g = 0; g < groups.size(); ++g) {
    const std::size_t first = groups[g].segment * segment_size;
    const auto segment = values.subspan(first, std::min(segment_size, values.size() - first));
    const bool enters_segment = g == 0 || groups[g].segment != groups[g - 1].segment;
    if (enters_segment && groups.size() > most_cached_groups) preload(groups.subspan(g), segment);
    const std::size_t length = groups[g].run_length;
    next = adders[length - 1](next, groups[g].runs, fractions, segment.data(), sums.data());
    if (fractions != nullptr) fractions += groups[g].runs * length;
  }
  return sums;
}

template std::vector<double> gather(const arc_tiles::block&, std::span<const float>, const float*);
template std::vector<double> gather(const arc_tiles::block&, std::span<const double>,
                                    const double*);

}  // namespace lockstep::graph
