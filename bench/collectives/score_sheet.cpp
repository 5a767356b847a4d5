#include "score_sheet.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

namespace lockstep::bench {

std::uint64_t score_sheet::entry::wrong() const {
  std::uint64_t total = 0;
  for (const outcome& each : rounds) total += each.wrong;
  return total;
}

double score_sheet::entry::median(double outcome::* figure) const {
  std::vector<double> values;
  values.reserve(rounds.size());
  for (const outcome& each : rounds) values.push_back(each.*figure);
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

contender score_sheet::enter(std::string race, message size, std::string name, runner run,
                             std::optional<double> target) {
  entries_.push_back({std::move(race), size, name});
  std::vector<outcome>& rounds = entries_.back().rounds;
  const auto measure = [&rounds, run = std::move(run)] {
    rounds.push_back(run(static_cast<unsigned>(rounds.size())));
    return rounds.back().call;
  };
  return {.name = std::move(name), .measure = measure, .target = target, .iteration = [&rounds] {
            return rounds.back().iteration;
          }};
}

void score_sheet::print() const {
  const entry* last = nullptr;
  for (const entry& each : entries_) {
    if (each.size.bytes == 0 || each.rounds.empty()) continue;
    if (last == nullptr) {
      fmt::print("\n{:<20}{:<26}{:>11}{:>11}{:>12}{:>14}{:>14}{:>8}{:>16}\n", "", "", "size (B)",
                 "count", "time (us)", "algbw (GB/s)", "busbw (GB/s)", "#wrong", "iteration (us)");
    }
    const double time = each.median(&outcome::call);
    const double bandwidth = static_cast<double>(each.size.bytes) / time / 1e9;
    fmt::print("{:<20}{:<26}{:>11}{:>11}{:>12.3f}{:>14.2f}{:>14.2f}{:>8}{:>16.3f}\n",
               last != nullptr && last->race == each.race ? "" : each.race, each.name,
               each.size.bytes, each.size.count, time * 1e6, bandwidth,
               bandwidth * each.size.bus_factor, each.wrong(),
               each.median(&outcome::iteration) * 1e6);
    last = &each;
  }
}

bool score_sheet::all_right() const {
  bool right = true;
  for (const entry& each : entries_) {
    if (each.wrong() == 0) continue;
    fmt::print(stderr, "error: in {}, {} got {} elements wrong\n", each.race, each.name,
               each.wrong());
    right = false;
  }
  return right;
}

}  // namespace lockstep::bench
