#include <cmath>
#include <functional>
#include <memory>
#include <random>

#include <fmt/core.h>

#include <lockstep/error_feedback.hpp>
#include <lockstep/narrow.hpp>
#include <lockstep/sense_barrier.hpp>

#include "numbers/codec.hpp"
#include "races.hpp"

namespace lockstep::bench {
namespace {

template <class Visit>
void for_each_format(Visit visit) {
  visit("float16", float16{});
  visit("bfloat16", bfloat16{});
  visit("float8_e4m3", float8_e4m3{});
  visit("float8_e5m2", float8_e5m2{});
  visit("mxfp8", mxfp8{});
  visit("mxfp4", mxfp4{});
}

std::vector<float> normal_values(std::size_t count, float deviation) {
  std::mt19937 random(1);
  std::normal_distribution<float> normal(0, deviation);
  std::vector<float> values(count);
  for (float& value : values) value = normal(random);
  return values;
}

/// The root mean square error, relative to that of the values, in the mean of `steps` encodings.
template <class T>
double relative_error(float deviation, int steps) {
  const std::vector<float> values = normal_values(1 << 16, deviation);
  std::vector<T> items(encoded_size<T>(values.size()));
  std::vector<float> decoded(values.size());
  std::vector<double> totals(values.size());
  error_feedback feedback(values.size());
  for (int step = 0; step < steps; ++step) {
    feedback.encode(values, items);
    decode(items, decoded);
    for (std::size_t i = 0; i < values.size(); ++i) totals[i] += decoded[i];
  }
  double noise = 0;
  double signal = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    noise += std::pow(totals[i] / steps - values[i], 2);
    signal += std::pow(values[i], 2);
  }
  return std::sqrt(noise / signal);
}

enum class conversion { encode, decode, feedback };

std::vector<contender> converters(conversion kind, std::size_t count) {
  const auto values = std::make_shared<const std::vector<float>>(normal_values(count, 1));
  const auto floats = std::make_shared<std::vector<float>>(count);
  const auto feedback = std::make_shared<error_feedback>(count);
  const auto negate = [=] { std::ranges::transform(*values, floats->begin(), std::negate()); };
  std::vector<contender> all{{"float, negated", [=] { return cost_of(count, negate); }}};
  for_each_format([&]<class T>(const char* name, T) {
    const auto items = std::make_shared<std::vector<T>>(encoded_size<T>(count));
    encode(*values, *items);
    const auto convert = [=] {
      if (kind == conversion::encode) encode(*values, *items);
      if (kind == conversion::decode) decode(*items, *floats);
      if (kind == conversion::feedback) feedback->encode(*values, *items);
    };
    all.push_back({name, [=] { return cost_of(count, convert); }});
  });
  return all;
}

/// The work of an all-reduce between two ranks: each of two threads calls `average` for its half of
/// two buffers, and it writes the result to both.
template <class T, class Average>
contender averager(const char* name, std::vector<T> items, std::size_t values, Average average) {
  const auto left = std::make_shared<std::vector<T>>(items);
  const auto right = std::make_shared<std::vector<T>>(std::move(items));
  const auto measure = [=] {
    const std::size_t repeats = repeats_for(values);
    const std::size_t half = left->size() / 2;
    sense_barrier gate(2);
    double seconds[2];
    on_pinned_threads(2, [&](std::size_t self) {
      gate.arrive_and_wait(self);
      seconds[self] = seconds_for([&] {
        for (std::size_t i = 0; i < repeats; ++i) {
          average(left->data() + self * half, right->data() + self * half, half);
          benchmark::ClobberMemory();
        }
      });
    });
    return std::max(seconds[0], seconds[1]) * values_per_cost /
           static_cast<double>(repeats * values);
  };
  return {name, measure};
}

std::vector<contender> averagers(std::size_t count, bool streaming) {
  const std::vector<float> values = normal_values(count, 1);
  std::vector<contender> all{
      averager("float, plain loop", values, count, [](float* left, float* right, std::size_t size) {
        for (std::size_t i = 0; i < size; ++i) left[i] = right[i] = (left[i] + right[i]) / 2;
      })};
  for_each_format([&]<class T>(const char* name, T) {
    std::vector<T> items(encoded_size<T>(count));
    encode(values, items);
    all.push_back(averager(name, std::move(items), count, [=](T* left, T* right, std::size_t size) {
      auto* const first = reinterpret_cast<std::byte*>(left);
      auto* const second = reinterpret_cast<std::byte*>(right);
      detail::codec_of(detail::format_of<T>())
          .add_pair({first, second, first, second, size, 2, false, streaming});
    }));
  });
  return all;
}

}  // namespace

void print_format_errors() {
  fmt::print("Relative RMS error on normally distributed values\n{:<12} {:>12} {:>15} {:>20}\n",
             "format", "deviation 1", "deviation 1e-4", "feedback, 100 steps");
  for_each_format([]<class T>(const char* name, T) {
    fmt::print("{:<12} {:>12.1e} {:>15.1e} {:>20.1e}\n", name, relative_error<T>(1, 1),
               relative_error<T>(1e-4F, 1), relative_error<T>(1, 100));
  });
  fmt::print("\n");
}

void add_format_races(std::vector<race>& races) {
  const auto add = [&](const char* name, footprint size, auto line_up) {
    races.push_back({fmt::format("{}, {}", name, size.name), line_up, 11});
  };
  for (const footprint size : {in_cache, in_memory}) {
    add("encode", size, [=] { return converters(conversion::encode, size.values); });
    add("decode", size, [=] { return converters(conversion::decode, size.values); });
    add("feedback", size, [=] { return converters(conversion::feedback, size.values); });
    add("pair", size, [=] { return averagers(size.values, false); });
  }
  add("streamed pair", in_memory, [] { return averagers(in_memory.values, true); });
}

}  // namespace lockstep::bench
