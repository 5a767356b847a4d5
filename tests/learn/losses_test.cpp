#include <lockstep/error.hpp>
#include <lockstep/learn/losses.hpp>

#include "support.hpp"

namespace lockstep::test {
namespace {

std::vector<double> plain_log_softmax(const floats& logits, std::size_t classes) {
  std::vector<double> logs(logits.begin(), logits.end());
  for (std::size_t start = 0; start < logs.size(); start += classes) {
    const auto row = std::span(logs).subspan(start, classes);
    double sum = 0;
    for (const double logit : row) sum += std::exp(logit);
    for (double& logit : row) logit -= std::log(sum);
  }
  return logs;
}

struct softened {
  floats probabilities;
  floats logs;

  softened(std::span<const float> logits, std::size_t classes)
      : probabilities(logits.size()), logs(logits.size()) {
    learn::softmax(logits, classes, probabilities, logs);
  }
};

TEST_CASE("softmax matches its definition, with each row alone and in place") {
  const std::size_t classes = GENERATE(1U, 2U, 3U, 4U, 10U, 37U);
  const std::size_t rows = GENERATE(0U, 1U, 15U, 131U);
  const floats logits = noise(rows * classes, 1, 8);
  const std::vector<double> logs = plain_log_softmax(logits, classes);
  std::vector<double> probabilities = logs;
  for (double& value : probabilities) value = std::exp(value);

  on_each_target([&] {
    const softened found(logits, classes);
    CHECK(worst_error(found.logs, logs) < 5e-7);
    CHECK(worst_error(found.probabilities, probabilities) < 3e-7);
    if (rows == 0) return;

    const softened alone({logits.data(), classes}, classes);
    CHECK(same_bits(alone.logs, std::span(found.logs).first(classes)));
    CHECK(same_bits(alone.probabilities, std::span(found.probabilities).first(classes)));

    floats replaced = logits;
    floats other(logits.size());
    learn::softmax(replaced, classes, replaced, other);
    CHECK(same_bits(replaced, found.probabilities));
    replaced = logits;
    learn::softmax(replaced, classes, other, replaced);
    CHECK(same_bits(replaced, found.logs));
  });
}

TEST_CASE("softmax copes with masks and huge logits, and keeps a NaN") {
  on_each_target([] {
    const softened extreme(floats{-infinity, 3, 1e30F, 1e30F, 0, -100}, 2);
    CHECK(extreme.probabilities == floats{0, 1, 0.5F, 0.5F, 1, 0});
    CHECK(extreme.logs[0] == -infinity);
    CHECK(extreme.logs[1] == 0);
    CHECK(extreme.logs[5] == -100);

    const softened spoilt(
        floats{not_a_number, 1, 1, not_a_number, infinity, 1, -infinity, -infinity}, 2);
    CHECK(all_nan(spoilt.probabilities));
    CHECK(all_nan(spoilt.logs));
  });
}

TEST_CASE("cross-entropy and its gradient match their definitions") {
  constexpr std::size_t rows = 70;
  const std::size_t classes = GENERATE(2U, 10U);
  const floats logits = noise(rows * classes, 1, 50);
  const std::vector<double> logs = plain_log_softmax(logits, classes);
  std::vector<double> wanted = logs;
  for (double& value : wanted) value = 0.25 * std::exp(value);
  std::vector<std::uint32_t> labels(rows);
  double loss = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    labels[row] = static_cast<std::uint32_t>(row * 7 % classes);
    loss -= logs[row * classes + labels[row]];
    wanted[row * classes + labels[row]] -= 0.25;
  }
  on_each_target([&] {
    floats gradient = logits;
    CHECK(learn::cross_entropy(gradient, classes, labels, 0.25F, gradient) ==
          Approx(loss).epsilon(1e-6));
    CHECK(worst_error(gradient, wanted) < 2e-7);
  });
}

TEST_CASE("squared error and its gradient match their definitions") {
  floats outputs{1, 2, 3};
  CHECK(learn::squared_error(outputs, floats{0, 4, 3}, 0.25F, outputs) == 5);
  CHECK(outputs == floats{0.5F, -1, 0});
  CHECK(learn::squared_error({}, {}, 1, {}) == 0);
}

TEST_CASE("losses refuse wrong sizes and labels") {
  using labels = std::vector<std::uint32_t>;
  floats three(3);
  floats four(4);
  CHECK_THROWS_AS(learn::softmax(three, 2, three, three), error);
  CHECK_THROWS_AS(learn::softmax(three, 0, three, three), error);
  CHECK_THROWS_AS(learn::softmax(four, 2, three, four), error);
  CHECK_THROWS_AS(learn::softmax(four, 2, four, three), error);
  CHECK_THROWS_AS(learn::squared_error(four, three, 1, four), error);
  CHECK_THROWS_AS(learn::squared_error(four, four, 1, three), error);
  CHECK_THROWS_AS(learn::cross_entropy(four, 2, labels{0}, 1, four), error);
  CHECK_THROWS_AS(learn::cross_entropy(four, 2, labels{0, 1}, 1, three), error);
  CHECK_THROWS_WITH(learn::cross_entropy(four, 2, labels{0, 2}, 1, four),
                    says("row 1 has the label 2, but the classes are 0 to 1"));
}

}  // namespace
}  // namespace lockstep::test
