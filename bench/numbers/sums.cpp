#include <cmath>
#include <limits>
#include <memory>
#include <random>
#include <stdexcept>
#include <string>

#include <fmt/core.h>

#include <lockstep/exact_accumulator.hpp>

#include "numbers/exact_columns.hpp"
#include "races.hpp"

namespace lockstep::bench {
namespace {

/// Normally distributed values, each scaled by one of `binades` powers of two around 1.
template <class T>
std::shared_ptr<const std::vector<T>> spread_values(std::size_t count, int binades) {
  std::mt19937_64 random(1);
  std::normal_distribution<T> normal;
  std::uniform_int_distribution<int> exponent(0, binades - 1);
  std::vector<T> values(count);
  // Drawing them all would take longer than the race. This is too many for a branch predictor.
  const std::size_t drawn = std::min<std::size_t>(count, 1'000'003);
  for (std::size_t i = 0; i < count; ++i) {
    values[i] =
        i < drawn ? std::ldexp(normal(random), exponent(random) - binades / 2) : values[i - drawn];
  }
  return std::make_shared<const std::vector<T>>(std::move(values));
}

template <class T>
[[gnu::noinline]] T plain_sum(const std::vector<T>& values) {
  T total = 0;
  for (const T value : values) total += value;
  return total;
}

template <class T>
T exact_sum(const std::vector<T>& values) {
  exact_accumulator<T> total;
  total.add(values);
  return total.value();
}

template <class T>
T exact_sum_one_by_one(const std::vector<T>& values) {
  exact_accumulator<T> total;
  for (const T value : values) total.add(value);
  return total.value();
}

template <class T>
std::vector<contender> array_summers(std::size_t count, int binades) {
  const auto values = spread_values<T>(count, binades);
  if (exact_sum(*values) != exact_sum_one_by_one(*values))
    throw std::runtime_error("two exact sums differ");
  const auto timed = [=](T (*sum)(const std::vector<T>&)) {
    return [=] { return cost_of(count, [&] { benchmark::DoNotOptimize(sum(*values)); }); };
  };
  return {{"add(span)", timed(exact_sum<T>)},
          {"add(value)", timed(exact_sum_one_by_one<T>)},
          {"plain loop", timed(plain_sum<T>), "", 0.5}};
}

template <class T>
std::vector<contender> column_summers(std::size_t height, int binades) {
  constexpr std::size_t width = 2000;
  const auto values = spread_values<T>(height * width, binades);
  const auto out = std::make_shared<std::vector<T>>(width);
  std::vector<const T*> rows(height);
  for (std::size_t row = 0; row < height; ++row) rows[row] = values->data() + row * width;

  const auto exact = [=] { detail::exact_column_sums(rows, width, out->data()); };
  const auto plain = [=] {
    T* const sums = out->data();
    for (std::size_t i = 0; i < width; ++i) sums[i] = rows[0][i] + rows[1][i];
    for (std::size_t row = 2; row < height; ++row) {
      for (std::size_t i = 0; i < width; ++i) sums[i] += rows[row][i];
    }
  };
  return {{"exact", [=] { return cost_of(values->size(), exact); }},
          {"plain loop", [=] { return cost_of(values->size(), plain); }}};
}

template <class T>
void add_races_of(const char* type, std::initializer_list<int> spreads, std::vector<race>& races) {
  for (const footprint size : {in_cache, in_memory}) {
    for (const int binades : spreads) {
      races.push_back({fmt::format("sum of {}, spread {}, {}", type, binades, size.name),
                       [=] { return array_summers<T>(size.values, binades); }, 11});
    }
  }
  for (const std::size_t height : {2U, 8U}) {
    for (const int binades : {1, 200}) {
      races.push_back({fmt::format("columns of {}, {} rows, spread {}", type, height, binades),
                       [=] { return column_summers<T>(height, binades); }, 11});
    }
  }
}

}  // namespace

void add_sum_races(std::vector<race>& races) {
  add_races_of<float>("float", {1, 60, 220}, races);
  add_races_of<double>("double", {1, 60, 220, 1900}, races);
}

}  // namespace lockstep::bench
