#include "collective/kernels.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <random>
#include <vector>

#include <lockstep/operations.hpp>

#include "numbers/simd.hpp"
#include "support/each_target.hpp"

namespace lockstep::test {
namespace {

using detail::opcode;

template <class T>
T serially(opcode code, T left, T right) {
  if (code == opcode::min) return min(left, right);
  if (code == opcode::max) return max(left, right);
  if constexpr (std::is_floating_point_v<T>) {
    return code == opcode::product ? left * right : (left + right) / (code == opcode::mean ? 2 : 1);
  } else {
    const auto a = static_cast<std::uint64_t>(+left);
    const auto b = static_cast<std::uint64_t>(+right);
    return static_cast<T>(code == opcode::sum       ? a + b
                          : code == opcode::product ? a * b
                          : code == opcode::bit_and ? a & b
                          : code == opcode::bit_or  ? a | b
                                                    : a ^ b);
  }
}

// All bit patterns: integers overflow, and there are infinities, NaNs and zeros of both signs.
template <class T>
T any_value(std::mt19937_64& random) {
  const std::uint64_t bits = random();
  if constexpr (std::is_floating_point_v<T>) {
    constexpr T special[] = {T{0}, -T{0}, INFINITY, -INFINITY, NAN};
    if (bits % 4 == 0) return special[random() % std::size(special)];
  }
  T value{};
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

template <class T>
bool is_same_number(T a, T b) {
  return (std::isnan(a) && std::isnan(b)) || (a == b && std::signbit(a) == std::signbit(b));
}

template <class T>
bool joins_rightly(opcode code, std::mt19937_64& random) {
  constexpr std::size_t stride = 512;
  const std::size_t items = random() % 300;
  std::vector<T> memory(4 * stride);
  for (T& each : memory) each = any_value<T>(random);
  const std::size_t shift = random() % 64;
  const auto start = [&](std::size_t part) {
    return part * stride + (random() % 2 == 0 ? shift : random() % 64);
  };
  const std::size_t left = start(0);
  const std::size_t right = start(1);
  const std::size_t out = random() % 2 == 0 ? left : start(2);
  const std::size_t second = random() % 2 == 0 ? right : start(3);
  const bool has_second = random() % 2 == 0;

  std::vector<T> expected = memory;
  for (std::size_t i = 0; i < items; ++i) {
    expected[out + i] = serially(code, memory[left + i], memory[right + i]);
    if (has_second) expected[second + i] = expected[out + i];
  }
  const auto at = [&](std::size_t index) { return reinterpret_cast<std::byte*>(&memory[index]); };
  detail::join_kernel_of(detail::format_of<T>(), code)(
      {at(left), at(right), at(out), has_second ? at(second) : nullptr, items, random() % 2 == 0});
  return std::ranges::equal(memory, expected, is_same_number<T>);
}

TEMPLATE_TEST_CASE("each kernel agrees with serial code on every instruction set", "", std::int8_t,
                   std::int16_t, std::int32_t, std::int64_t, std::uint8_t, std::uint16_t,
                   std::uint32_t, std::uint64_t, float, double) {
  std::vector codes{opcode::sum, opcode::product, opcode::min, opcode::max};
  if (std::is_floating_point_v<TestType>) {
    codes.push_back(opcode::mean);
  } else {
    codes.insert(codes.end(), {opcode::bit_and, opcode::bit_or, opcode::bit_xor});
  }
  std::mt19937_64 random(1);
  on_each_target([&] {
    for (const opcode code : codes) {
      INFO(detail::name_of(code));
      int wrong = 0;
      for (int round = 0; round < 60; ++round)
        wrong += joins_rightly<TestType>(code, random) ? 0 : 1;
      CHECK(wrong == 0);
    }
  });
}

TEST_CASE("copies and division handle any length and alignment") {
  std::mt19937_64 random(2);
  on_each_target([&] {
    for (int round = 0; round < 100; ++round) {
      std::vector<float> in(1300);
      for (float& each : in) each = static_cast<float>(random() % 1000);
      const std::size_t items = random() % 1200;
      const std::size_t at = random() % 50;
      std::vector<float> out(in.size());
      std::vector<float> expected = out;
      auto* const to = reinterpret_cast<std::byte*>(&out[at]);

      detail::copy_bytes(to, reinterpret_cast<std::byte*>(in.data()), items * sizeof(float),
                         round % 2 == 0);
      detail::divide(detail::format::float32, to, to, items, 7);
      for (std::size_t i = 0; i < items; ++i) expected[at + i] = in[i] / 7;
      REQUIRE(out == expected);
    }
  });
}

}  // namespace
}  // namespace lockstep::test
