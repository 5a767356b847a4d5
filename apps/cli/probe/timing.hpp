#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <vector>

namespace lockstep::cli {

using probe_clock = std::chrono::steady_clock;

inline double nanoseconds_since(probe_clock::time_point start) {
  return std::chrono::duration<double, std::nano>(probe_clock::now() - start).count();
}

template <class Work>
double nanoseconds_for(const Work& work) {
  const auto start = probe_clock::now();
  work();
  return nanoseconds_since(start);
}

/// Of an even number, the lower one: interference only adds time. There must be at least one.
inline double median_of(std::vector<double> samples) {
  const auto middle = samples.begin() + (std::ssize(samples) - 1) / 2;
  std::ranges::nth_element(samples, middle);
  return *middle;
}

template <class Measure>
double median_over(int rounds, const Measure& measure) {
  std::vector<double> samples(static_cast<std::size_t>(rounds));
  std::ranges::generate(samples, measure);
  return median_of(std::move(samples));
}

}  // namespace lockstep::cli
