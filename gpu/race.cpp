#include "race.hpp"

#include <algorithm>
#include <chrono>

namespace lockstep::gpu {
namespace {

constexpr int rounds = 11;

// Long enough to hide the first launch and the last wait.
constexpr double turn_seconds = 0.02;

double seconds_each(const work& contender, int times) {
  const auto start = std::chrono::steady_clock::now();
  contender(times);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / times;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

}  // namespace

std::vector<pace> race(const std::vector<work>& contenders) {
  struct record {
    int times;
    std::vector<double> seconds{};
    std::vector<double> ratios{};
  };
  std::vector<record> records;
  records.reserve(contenders.size());
  for (const work& each : contenders) {
    each(1);  // loads its code and touches its memory
    records.push_back({1 + static_cast<int>(turn_seconds / seconds_each(each, 2))});
  }
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < contenders.size(); ++i) {
      const double seconds = seconds_each(contenders[i], records[i].times);
      records[i].seconds.push_back(seconds);
      records[i].ratios.push_back(records[0].seconds.back() / seconds);
    }
  }
  std::vector<pace> paces(records.size());
  std::ranges::transform(records, paces.begin(), [](const record& each) {
    return pace{median(each.seconds), median(each.ratios)};
  });
  return paces;
}

}  // namespace lockstep::gpu
