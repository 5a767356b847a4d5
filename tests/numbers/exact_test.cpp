#include <bit>
#include <random>
#include <type_traits>
#include <vector>

#include <lockstep/exact_accumulator.hpp>
#include <lockstep/rank.hpp>
#include <lockstep/runtime.hpp>
#include <lockstep/superstep.hpp>

#include "numbers/exact_columns.hpp"
#include "numbers/reference.hpp"
#include "numbers/simd.hpp"
#include "support/each_target.hpp"

namespace lockstep::test {
namespace {

static_assert(std::is_trivially_copyable_v<exact_accumulator<double>>);
static_assert(std::has_unique_object_representations_v<exact_accumulator<float>>);

/// Terms whose exponents cover a random part of the range, often up to one of its ends. Some are
/// powers of two, for ties. In most lists the large terms cancel, so that the small ones decide.
template <class T>
std::vector<T> hard_terms(std::size_t count, std::mt19937_64& random) {
  using limits = std::numeric_limits<T>;
  const auto below = [&](int bound) { return static_cast<int>(random() % unsigned(bound)); };
  constexpr int least = limits::min_exponent - limits::digits;
  constexpr int all = limits::max_exponent - least;
  const int spread = 1 + below(std::min(all, 1 << below(13)));
  const int lowest = least + std::clamp(below(2 * all) - all / 2, 0, all - spread);
  const bool one_sign = below(4) == 0;
  const int precision = below(3) == 0 ? below(3) : limits::digits - 1;

  std::vector<T> terms(count);
  for (T& term : terms) {
    const auto whole = static_cast<T>((random() | 1ULL << 63) >> (63 - precision));
    term = below(20) == 0 ? 0 : std::ldexp(whole, lowest + below(spread) - precision);
    if (!one_sign && below(2) == 0) term = -term;
  }
  if (below(3) != 0) {
    std::ranges::sort(terms, {}, [](T term) { return -std::abs(term); });
    const auto kept = static_cast<std::size_t>(below(4));
    for (std::size_t i = 0; i + 1 + kept < count; i += 2) terms[i + 1] = -terms[i];
  }
  constexpr T specials[] = {limits::infinity(), -limits::infinity(), -limits::quiet_NaN()};
  for (std::size_t i = 0; i < count && below(i == 0 ? 20 : 2) == 0; ++i)
    terms[i] = specials[below(3)];
  std::ranges::shuffle(terms, random);
  return terms;
}

template <class T>
void check_every_way(const std::vector<T>& terms, T expected) {
  CAPTURE(terms.size(), expected);
  exact_accumulator<T> parts[3];
  for (std::size_t i = 0; i < terms.size(); ++i) parts[i % 3].add(terms[i]);
  parts[2] += parts[0] + parts[1];
  REQUIRE(same_bits(parts[2].value(), expected));

  std::vector<const T*> rows;
  for (const T& term : terms) rows.push_back(&term);
  on_each_target([&] {
    exact_accumulator<T> whole;
    whole.add(terms);
    REQUIRE(same_bits(whole.value(), expected));
    T column = 1;
    detail::exact_column_sums(rows, 1, &column);
    REQUIRE(same_bits(column, expected));
  });
}

TEMPLATE_TEST_CASE("exact sums at the edges", "", float, double) {
  using limits = std::numeric_limits<TestType>;
  constexpr TestType most = limits::max();
  constexpr TestType tiny = limits::denorm_min();
  constexpr TestType half = limits::epsilon() / 2;
  constexpr TestType infinity = limits::infinity();
  const TestType half_at_top = (most - std::nextafter(most, TestType{0})) / 2;
  const auto check = check_every_way<TestType>;
  check({}, 0);
  check({-0.0}, 0);
  check({-0.0, -0.0}, 0);
  check({-0.0, -0.0, -0.0}, 0);
  check({1, half, 0}, 1);
  check({1, half, tiny}, 1 + 2 * half);
  check({1 + 2 * half, half, -tiny}, 1 + 2 * half);
  check({-1, -half, -2 * half}, -1 - 4 * half);
  check({limits::min(), -tiny, 0}, limits::min() - tiny);
  check({most, most, tiny, -most, -most}, tiny);
  check({most, half_at_top, -tiny}, most);
  check({most, half_at_top, 0}, infinity);
  check({most, most, -infinity}, -infinity);
  check({infinity, -infinity}, limits::quiet_NaN());
  check(std::vector(5000, -most), -infinity);
}

TEMPLATE_TEST_CASE("an exact sum is the true sum, rounded once", "", float, double) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 1500; ++round) {
    CAPTURE(round);
    const auto terms = hard_terms<TestType>(random() % (round % 10 == 0 ? 4000 : 100), random);
    check_every_way(terms, reference_sum<TestType>(terms));
  }
}

TEMPLATE_TEST_CASE("full mantissas do not overflow a limb or a slice", "", float, double) {
  const TestType full = 2 - std::numeric_limits<TestType>::epsilon();
  for (int exponent = -100; exponent < 110; ++exponent) {
    CAPTURE(exponent);
    const TestType term = std::ldexp(exponent % 2 == 0 ? full : -full, exponent);
    // The pairs that cancel set each block's lowest position.
    for (const TestType small : {TestType{0x1.8p-101}, std::numeric_limits<TestType>::min()}) {
      std::vector<TestType> terms;
      for (int i = 0; i < 8192; ++i) {
        if (i % 512 == 0) terms.insert(terms.end(), {small, -small});
        terms.push_back(term);
      }
      check_every_way(terms, 8192 * term);
    }
  }
}

TEST_CASE("accumulators merge for up to 2^64 terms") {
  constexpr double most = std::numeric_limits<double>::max();
  exact_accumulator<double> up;
  exact_accumulator<double> down;
  up.add(most);
  up.add(0.1);
  down.add(-most);
  for (int i = 0; i < 62; ++i) {
    up += up;
    down += down;
  }
  CHECK(std::isinf(up.value()));
  CHECK((up + down).value() == 0.1 * 0x1p62);
}

TEMPLATE_TEST_CASE("column sums are correctly rounded for any number of rows", "", float, double) {
  std::mt19937_64 random(2);
  for (const std::size_t height : {0U, 1U, 2U, 3U, 4U, 5U, 8U, 33U, 300U}) {
    const std::size_t width = height > 8 ? 203 : 1003;
    std::vector table(height, std::vector<TestType>(width));
    std::vector<TestType> expected;
    for (std::size_t column = 0; column < width; ++column) {
      const auto terms = hard_terms<TestType>(height, random);
      for (std::size_t row = 0; row < height; ++row) table[row][column] = terms[row];
      expected.push_back(reference_sum<TestType>(terms));
    }
    std::vector<const TestType*> rows;
    for (const auto& row : table) rows.push_back(row.data());
    on_each_target([&] {
      std::vector<TestType> found(width, 1);
      detail::exact_column_sums(rows, width, found.data());
      for (std::size_t column = 0; column < width; ++column) {
        CAPTURE(height, column, found[column], expected[column]);
        REQUIRE(same_bits(found[column], expected[column]));
      }
    });
  }
}

TEST_CASE("a reduction of accumulators does not depend on the grain or the ranks") {
  // Large terms that cancel, far apart, over small ones that a plain sum would lose.
  std::mt19937_64 random(3);
  std::uniform_real_distribution<double> uniform(0, 1);
  std::vector<double> terms;
  for (int i = 0; i < 2000; ++i) {
    const double large = std::ldexp(uniform(random), i / 2);
    terms.insert(terms.end(), {large, -large, uniform(random)});
  }
  std::ranges::shuffle(terms, random);
  const auto expected = reference_sum<double>(terms);
  const auto sum_of = [&](range part) {
    exact_accumulator<double> total;
    total.add(std::span(terms).subspan(part.start(), part.size()));
    return total;
  };

  for (const std::size_t workers : {1U, 3U}) {
    runtime rt({.workers = workers});
    for (const std::size_t grain : {1U, 7U, 1000U, 10'000U}) {
      CAPTURE(workers, grain);
      superstep step(rt);
      const auto total = step.reduce("x", terms.size(), exact_accumulator<double>{}, sum, sum_of,
                                     {.grain = grain});
      step.run();
      CHECK(total.value().value() == expected);
    }
    for (const std::size_t ranks : {1U, 2U, 3U, 7U, 64U}) {
      CAPTURE(workers, ranks);
      std::vector<double> found(ranks);
      rt.run(ranks, [&](rank& self) {
        found[self.id()] = self.all_reduce(sum_of(self.block(terms.size())), sum).value();
      });
      CHECK(found == std::vector(ranks, expected));
    }
  }
}

#ifndef LOCKSTEP_TEST_SANITIZED  // a sanitizer's frames are several times larger
TEST_CASE("exact sums fit on the smallest fiber stack") {
  std::vector<double> terms;
  for (int i = 0; i < 64; ++i) terms.push_back(std::ldexp(i < 32 ? 1 : -1, i % 32 * 60 - 900));
  terms.push_back(3);
  std::vector<const double*> rows;
  for (const double& term : terms) rows.push_back(&term);

  std::vector<double> found(4);
  const auto body = [&](rank& self) {
    exact_accumulator<double> total;
    total.add(terms);
    found[self.id()] = self.all_reduce(total, sum).value();
    detail::exact_column_sums(rows, 1, &found[2 + self.id()]);
  };
  runtime({.workers = 1}).run(2, body, {.stack_size = std::size_t{16} << 10});
  CHECK(found == std::vector<double>{6, 6, 3, 3});
}
#endif

}  // namespace
}  // namespace lockstep::test
