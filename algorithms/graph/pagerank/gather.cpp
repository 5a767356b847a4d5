#include "gather.hpp"

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

namespace lockstep::graph {
namespace {

using word = arc_tiles::word;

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

/// Adds each run of a group to its row's sum, and returns the word after the group.
template <std::size_t Length, class Real>
const word* add_group(const word* run, std::size_t runs, const Real* segment, double* sums) {
  for (; runs != 0; --runs, run += 1 + Length) {
    sums[run[0]] += sum_run<Length>(run + 1, segment);
  }
  return run;
}

template <class Real, std::size_t... Index>
constexpr auto adders_by_length(std::index_sequence<Index...>) {
  return std::array{&add_group<Index + 1, Real>...};
}

}  // namespace

template <class Real>
std::vector<double> gather(const arc_tiles::block& block, std::span<const Real> values) {
  static constexpr auto adders =
      adders_by_length<Real>(std::make_index_sequence<arc_tiles::longest_run>());

  std::vector<double> sums(block.rows.size());
  const word* next = block.words;
  for (const arc_tiles::group& group : block.groups) {
    const Real* segment = &values[std::size_t{group.segment} << arc_tiles::segment_bits];
    next = adders[group.run_length - 1U](next, group.runs, segment, sums.data());
  }
  return sums;
}

template std::vector<double> gather(const arc_tiles::block&, std::span<const float>);
template std::vector<double> gather(const arc_tiles::block&, std::span<const double>);

}  // namespace lockstep::graph
