#include <algorithm>
#include <array>
#include <vector>

#include "harness/openmp_team.hpp"
#include "peers.hpp"

namespace lockstep::bench {
namespace {

// OpenMP puts each thread's copy of a section on its stack, so a long array goes in pieces. These
// stay in the second-level cache.
constexpr std::size_t piece = 16384;

// While one total is summed, the one before may still be read and the one after is cleared. So the
// reduction's own barrier is the only one.
using totals = std::array<std::vector<float>, 3>;

void add_to(float* total, const float* in, std::size_t count) {
#pragma omp for schedule(static) reduction(+ : total[ : count])
  for (int thread = 0; thread < 2; ++thread) {
    for (std::size_t i = 0; i < count; ++i) total[i] += in[i];
  }
}

void all_reduce(const payload<float>& own, totals& shared, std::size_t& turn) {
  for (std::size_t start = 0; start < own.in().size(); start += piece, ++turn) {
    const std::size_t count = std::min(piece, own.in().size() - start);
    float* total = shared[turn % 3].data();
    if (openmp_team::index() == 0) std::ranges::fill(shared[(turn + 1) % 3], 0.0F);
    add_to(total, &own.in()[start], count);
    std::copy_n(total, count, &own.out()[start]);
  }
}

}  // namespace

outcome openmp_round(payload_pair<float>& data) {
  totals shared;
  shared.fill(std::vector<float>(std::min(piece, data.work.count)));
  course track(course::iterations_for(data.bytes()));
  const openmp_team team(2);
#pragma omp parallel
  {
    const std::size_t rank = openmp_team::index();
    std::size_t turn = 0;
    track.run(rank, data[rank], [&] { all_reduce(data[rank], shared, turn); });
  }
  return track.result();
}

}  // namespace lockstep::bench
