#include "course.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

namespace lockstep::bench {
namespace {

// From the later arrival to the start: long enough for the news to reach the farthest core.
constexpr std::int64_t notice_ns = 1000;

double clock_overhead() {
  std::vector<std::int64_t> gaps(course::most_iterations);
  for (std::int64_t& gap : gaps) {
    const std::int64_t start = now_ns();
    gap = now_ns() - start;
  }
  return middle_mean_seconds(gaps);
}

}  // namespace

double middle_mean_seconds(std::vector<std::int64_t> nanoseconds) {
  std::ranges::sort(nanoseconds);
  const std::ptrdiff_t tail = (std::ssize(nanoseconds) + 1) / 4;
  const double total = std::accumulate(nanoseconds.begin() + tail, nanoseconds.end() - tail, 0.0);
  return 1e-9 * total / static_cast<double>(std::ssize(nanoseconds) - 2 * tail);
}

unsigned course::iterations_for(std::size_t bytes) {
  constexpr std::size_t bytes_per_round = std::size_t{48} << 20;
  return static_cast<unsigned>(
      std::clamp<std::size_t>(bytes_per_round / bytes, 1, most_iterations));
}

std::int64_t course::meet(std::size_t rank, unsigned step) {
  // Stores to the input that are still under way belong to the rewriting.
  std::atomic_thread_fence(std::memory_order_seq_cst);
  const std::int64_t arrived = now_ns();
  arrivals_[rank].times[step % 2] = arrived;
  arrivals_[rank].steps = step + 1;
  const arrival& other = arrivals_[1 - rank];
  while (other.steps <= step) {
  }
  return std::max(arrived, other.times[step % 2]) + notice_ns;
}

outcome course::result() const {
  const auto& [first, second] = logs_;
  std::vector<std::int64_t> calls(timed_);
  std::vector<std::int64_t> iterations(timed_);
  for (unsigned i = 0; i < timed_; ++i) {
    calls[i] = std::max(first.laps[i].call, second.laps[i].call);
    iterations[i] = first.laps[i + 1].due - first.laps[i].due - notice_ns;
  }
  return {.call = middle_mean_seconds(calls) - clock_overhead(),
          .iteration = middle_mean_seconds(iterations),
          .wrong = first.wrong + second.wrong};
}

}  // namespace lockstep::bench
