#include <lockstep/error.hpp>
#include <lockstep/learn/optimiser.hpp>

#include "support.hpp"

namespace lockstep::test {
namespace {

using shard_list = std::vector<std::span<const float>>;

// Neighbours are paired off until one is left.
floats paired_off(std::vector<floats> shards) {
  for (std::size_t gap = 1; gap < shards.size(); gap *= 2) {
    for (std::size_t i = 0; i + gap < shards.size(); i += 2 * gap) {
      std::ranges::transform(shards[i], shards[i + gap], shards[i].begin(), std::plus());
    }
  }
  return shards.front();
}

TEST_CASE("shards add up in the fixed tree, however they are cut") {
  constexpr std::size_t size = 1111;
  for (const unsigned count : {1U, 2U, 3U, 4U, 5U, 7U, 8U, 13U, 21U}) {
    std::vector<floats> original(count);
    for (unsigned i = 0; i < count; ++i) original[i] = noise(size, i);
    const floats wanted = paired_off(original);
    double wanted_squares = 0;
    for (const double value : wanted) wanted_squares += value * value;

    on_each_target([&] {
      CAPTURE(count);
      std::vector<floats> shards = original;
      const shard_list list(shards.begin(), shards.end());
      floats total(size, not_a_number);
      CHECK(learn::add_shards(list, total, {0, size}) == Approx(wanted_squares).epsilon(1e-12));
      CHECK(same_bits(total, wanted));

      double squares = 0;
      for (const range part : {range(7, 1000), range(0, 7), range(7, 7), range(1000, size)}) {
        squares += learn::add_shards(list, shards[0], part);
      }
      CHECK(same_bits(shards[0], wanted));
      CHECK(squares == Approx(wanted_squares).epsilon(1e-12));
    });
  }
}

TEST_CASE("no shards add up to zero, and a short one is an error") {
  floats total{1, 2, 3};
  CHECK(learn::add_shards({}, total, {1, 2}) == 0);
  CHECK(total == floats{1, 0, 3});
  const floats short_shard(2);
  CHECK_THROWS_WITH(learn::add_shards(shard_list{short_shard}, total, {0, 3}), says("a shard's"));
  CHECK_THROWS_AS(learn::add_shards({}, total, {0, 4}), error);
}

TEST_CASE("clipping brings a norm down to the limit and no further") {
  CHECK(learn::clipping_scale(16, 1) == 0.25F);
  CHECK(learn::clipping_scale(16, 5) == 1);
  CHECK(learn::clipping_scale(16, 0) == 1);
  CHECK(learn::clipping_scale(0, 1) == 1);
  CHECK(std::isnan(learn::clipping_scale(not_a_number, 1)));

  floats huge(64, 1e30F);
  const double squares = learn::add_shards(shard_list{huge}, huge, {0, 64});
  CHECK(learn::clipping_scale(squares, 8) * 1e30F == Approx(1));
}

constexpr std::size_t optimised = 95;
constexpr unsigned descents = 30;

learn::descent descent_number(unsigned number) {
  return {
      .number = number, .learning_rate = 0.1F / static_cast<float>(number), .gradient_scale = 0.5F};
}

template <class Optimiser>
floats descend(Optimiser optimiser, std::initializer_list<range> parts = {{0, optimised}}) {
  floats parameters = noise(optimised, 0);
  for (unsigned number = 1; number <= descents; ++number) {
    for (const range part : parts) {
      optimiser.step(parameters, noise(optimised, number), descent_number(number), part);
    }
  }
  return parameters;
}

// `direction` is given the step's number, a parameter's index and its scaled gradient.
template <class Direction>
std::vector<double> descend_plainly(Direction direction) {
  const floats start = noise(optimised, 0);
  std::vector<double> parameters(start.begin(), start.end());
  for (unsigned number = 1; number <= descents; ++number) {
    const floats gradient = noise(optimised, number);
    const learn::descent how = descent_number(number);
    for (std::size_t i = 0; i < optimised; ++i) {
      parameters[i] -=
          how.learning_rate * direction(number, i, double{gradient[i]} * how.gradient_scale);
    }
  }
  return parameters;
}

TEST_CASE("Adam follows its paper") {
  const auto options = GENERATE(learn::adam_options{}, learn::adam_options{0.5F, 0.9F, 0.1F},
                                learn::adam_options{0, 0, 1e-5F});
  const double beta1 = options.beta1;
  const double beta2 = options.beta2;
  std::vector<double> m(optimised);
  std::vector<double> v(optimised);
  const auto wanted = descend_plainly([&](unsigned t, std::size_t i, double g) {
    m[i] = beta1 * m[i] + (1 - beta1) * g;
    v[i] = beta2 * v[i] + (1 - beta2) * g * g;
    return m[i] / (1 - std::pow(beta1, t)) /
           (std::sqrt(v[i] / (1 - std::pow(beta2, t))) + options.epsilon);
  });
  on_each_target(
      [&] { CHECK(worst_error(descend(learn::adam(optimised, options)), wanted) < 1e-6); });
}

TEST_CASE("SGD follows its definition") {
  const float momentum = GENERATE(0.0F, 0.9F);
  std::vector<double> velocity(optimised);
  const auto wanted = descend_plainly(
      [&](unsigned, std::size_t i, double g) { return velocity[i] = momentum * velocity[i] + g; });
  on_each_target(
      [&] { CHECK(worst_error(descend(learn::sgd(optimised, {momentum})), wanted) < 1e-6); });
}

TEST_CASE("the cut into parts changes no bit of a step") {
  const auto check = [](const auto& optimiser) {
    CHECK(same_bits(descend(optimiser, {{50, optimised}, {0, 1}, {1, 1}, {1, 19}, {19, 50}}),
                    descend(optimiser)));
  };
  on_each_target([&] {
    check(learn::adam(optimised));
    check(learn::sgd(optimised, {.momentum = 0.9F}));
  });
}

TEST_CASE("Adam resumes to the same bits from its saved moments") {
  learn::adam original(optimised);
  floats parameters = noise(optimised, 0);
  original.step(parameters, noise(optimised, 1), descent_number(1), {0, optimised});

  learn::adam resumed(optimised);
  std::ranges::copy(original.first_moments(), resumed.first_moments().begin());
  std::ranges::copy(original.second_moments(), resumed.second_moments().begin());
  floats saved = parameters;
  original.step(parameters, noise(optimised, 2), descent_number(2), {0, optimised});
  resumed.step(saved, noise(optimised, 2), descent_number(2), {0, optimised});
  CHECK(same_bits(saved, parameters));
}

TEST_CASE("moments decay to zero without ever being denormal") {
  constexpr std::size_t size = 31;
  on_each_target([] {
    learn::adam adam(size, {.beta1 = 0.6F, .beta2 = 0.7F});
    learn::sgd sgd(size, {.momentum = 0.6F});
    floats parameters(size);
    floats gradient = noise(size, 1);
    const auto states = {adam.first_moments(), adam.second_moments(), sgd.velocities()};
    const auto is_denormal = [](float value) { return std::fpclassify(value) == FP_SUBNORMAL; };
    std::ptrdiff_t denormals = 0;
    for (unsigned number = 1; number <= 400; ++number) {
      adam.step(parameters, gradient, {.number = number}, {0, size});
      sgd.step(parameters, gradient, {.number = number}, {0, size});
      for (const auto state : states) denormals += std::ranges::count_if(state, is_denormal);
      gradient.assign(size, 1e-20F);
    }
    CHECK(denormals == 0);
    for (const auto state : states) CHECK(same_bits(state, floats(size)));
  });
}

TEST_CASE("a NaN gradient reaches the parameters") {
  const auto check = [](auto optimiser) {
    floats parameters(31);
    optimiser.step(parameters, floats(31, not_a_number), {}, {0, 31});
    CHECK(all_nan(parameters));
  };
  on_each_target([&] {
    check(learn::adam(31));
    check(learn::sgd(31));
  });
}

TEST_CASE("optimisers refuse nonsense") {
  CHECK_THROWS_WITH(learn::adam(1, {.beta1 = 1}), says("betas"));
  CHECK_THROWS_AS(learn::adam(1, {.beta2 = not_a_number}), error);
  CHECK_THROWS_WITH(learn::adam(1, {.epsilon = 0}), says("epsilon"));
  CHECK_THROWS_WITH(learn::sgd(1, {.momentum = -0.1F}), says("momentum"));

  floats three(3);
  floats four(4);
  CHECK_THROWS_WITH(learn::adam(4).step(four, four, {.number = 0}, {0, 4}), says("from 1"));
  CHECK_THROWS_AS(learn::adam(4).step(three, four, {}, {0, 3}), error);
  CHECK_THROWS_AS(learn::adam(4).step(four, three, {}, {0, 3}), error);
  CHECK_THROWS_AS(learn::sgd(4).step(four, four, {}, {0, 5}), error);
}

}  // namespace
}  // namespace lockstep::test
