#include <lockstep/error.hpp>
#include <lockstep/learn/normaliser.hpp>

#include "support.hpp"

namespace lockstep::test {
namespace {

using learn::normaliser;

floats applied(const normaliser& statistics, floats rows) {
  statistics.apply(rows, rows);
  return rows;
}

TEST_CASE("a normaliser finds the same statistics whether rows are added or merged") {
  // The second column's variance is tiny beside its mean, and the third's is zero.
  floats rows;
  for (int i = 0; i < 100; ++i) {
    rows.insert(rows.end(), {static_cast<float>(i), 1e6F + static_cast<float>(i % 2), -3});
  }
  normaliser added(3);
  normaliser merged(3);
  normaliser piece(3);
  for (const range part : {range(0, 0), range(0, 3), range(3, 120), range(120, 300)}) {
    const auto some = std::span(rows).subspan(part.start(), part.size());
    added.add(some);
    piece.clear();
    piece.add(some);
    merged.merge(piece);
  }
  for (const normaliser* found : {&added, &merged}) {
    CHECK(found->count() == 100);
    CHECK(found->mean()[0] == Approx(49.5).epsilon(1e-14));
    CHECK(found->mean()[1] == Approx(1e6 + 0.5).epsilon(1e-14));
    CHECK(found->variance()[0] == Approx(833.25).epsilon(1e-14));
    CHECK(found->variance()[1] == Approx(0.25).epsilon(1e-9));
    CHECK(found->variance()[2] == 0);
  }
}

TEST_CASE("a normaliser standardises and clips, once it has seen a row") {
  normaliser statistics(2);
  const floats rows{4, 5, 1000, 6, -infinity, 4};
  floats out(rows.size());
  statistics.apply(rows, out);
  CHECK(out == rows);

  statistics.add(floats{0, 5, 4, 5});
  CHECK(applied(statistics, rows) == floats{1, 0, 10, 10, -10, -10});
  CHECK(all_nan(applied(statistics, floats(2, not_a_number))));
  statistics.clear();
  CHECK(applied(statistics, rows) == rows);
}

TEST_CASE("a restored normaliser goes on to the same bits") {
  normaliser original(3);
  original.add(noise(30, 1));
  normaliser restored(original.count(), original.mean(), original.variance());
  CHECK(same_bits(applied(restored, noise(9, 2)), applied(original, noise(9, 2))));
  original.add(noise(12, 3));
  restored.add(noise(12, 3));
  CHECK(std::ranges::equal(restored.mean(), original.mean()));
  CHECK(std::ranges::equal(restored.variance(), original.variance()));
}

TEST_CASE("a normaliser refuses nonsense") {
  using doubles = std::vector<double>;
  CHECK_THROWS_AS(normaliser(1, doubles{0, 0}, doubles{1}), error);
  CHECK_THROWS_WITH(normaliser(1, doubles{0, 0}, doubles{1, -1}), says("column 1"));
  CHECK_THROWS_AS(normaliser(1, doubles{not_a_number}, doubles{1}), error);
  CHECK_THROWS_AS(normaliser(1, doubles{0}, doubles{infinity}), error);

  normaliser statistics(2);
  floats three(3);
  CHECK_THROWS_AS(statistics.add(three), error);
  CHECK_THROWS_AS(statistics.apply(three, three), error);
  CHECK_THROWS_AS(statistics.apply(floats(2), three), error);
  CHECK_THROWS_AS(statistics.merge(normaliser(3)), error);
  CHECK_THROWS_AS(normaliser().add(three), error);
  CHECK(statistics.count() == 0);
}

}  // namespace
}  // namespace lockstep::test
