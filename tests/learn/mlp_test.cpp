#include <fstream>
#include <numeric>

#include <unistd.h>

#include <lockstep/error.hpp>
#include <lockstep/learn/mlp.hpp>

#include "learn/kernels/kernels.hpp"
#include "plain_mlp.hpp"
#include "support.hpp"

namespace lockstep::test {
namespace {

using learn::activation;
using learn::mlp_pass;
using learn::mlp_shape;

// Between them they reach every width of tile, a ragged edge of each, and both kinds of last layer.
std::vector<mlp_shape> awkward_shapes(activation kind) {
  return {{1, {}, 1, kind},          {5, {}, 3, kind},       {37, {}, 9, kind},
          {3, {64, 64}, 1, kind},    {4, {32, 32}, 2, kind}, {2, {1, 7, 1}, 4, kind},
          {17, {100, 3}, 7, kind},   {6, {127}, 10, kind},   {9, {16, 13, 48}, 8, kind},
          {20, {2, 19, 5}, 33, kind}};
}

// Unlike a fresh network's, its biases are not zero.
floats some_parameters(const mlp_shape& shape, unsigned seed = 1) {
  floats parameters(shape.parameters());
  learn::initialise(shape, parameters, seed, 1);
  const floats nudges = noise(parameters.size(), seed, 0.1F);
  std::ranges::transform(parameters, nudges, parameters.begin(), std::plus());
  return parameters;
}

floats kept(std::span<const float> values) { return {values.begin(), values.end()}; }

TEST_CASE("outputs and gradients match a plain perceptron's") {
  const activation kind = GENERATE(activation::relu, activation::tanh);
  for (const mlp_shape& shape : awkward_shapes(kind)) {
    for (const unsigned rows : {0U, 1U, 2U, 5U, 9U, 16U, 33U}) {
      CAPTURE(shape.inputs, shape.hidden, shape.outputs, rows);
      const floats parameters = some_parameters(shape);
      const floats inputs = noise(rows * shape.inputs, 2, 2);
      const floats output_gradients = noise(rows * shape.outputs, 3);
      const plain_result wanted = run_plainly(shape, parameters, inputs, output_gradients);
      on_each_target([&] {
        mlp_pass pass(shape, rows);
        pass.use(parameters);
        CHECK(worst_error(pass.forward(inputs), wanted.outputs) < 1e-5);
        floats gradient(parameters.size(), not_a_number);
        pass.backward(output_gradients, gradient);
        CHECK(worst_error(gradient, wanted.gradient) < 2e-5);
      });
    }
  }
}

TEST_CASE("gradients match finite differences") {
  const activation kind = GENERATE(activation::relu, activation::tanh);
  for (const mlp_shape& shape : {mlp_shape{3, {17, 5}, 2, kind}, mlp_shape{2, {6}, 9, kind}}) {
    floats parameters = some_parameters(shape);
    const floats inputs = noise(3 * shape.inputs, 2);
    const floats weights = noise(3 * shape.outputs, 3);
    mlp_pass pass(shape, 3);
    const auto loss = [&] {
      pass.use(parameters);
      const auto outputs = pass.forward(inputs);
      return std::inner_product(outputs.begin(), outputs.end(), weights.begin(), 0.0);
    };
    floats gradient(parameters.size());
    loss();
    pass.backward(weights, gradient);

    constexpr float nudge = 0x1p-10F;
    std::vector<double> slopes;
    for (float& parameter : parameters) {
      const float original = parameter;
      parameter = original + nudge;
      const double above = loss();
      parameter = original - nudge;
      slopes.push_back((above - loss()) / (2 * nudge));
      parameter = original;
    }
    CHECK(worst_error(gradient, slopes) < 2e-3);
  }
}

TEST_CASE("a row's outputs do not depend on the rows beside it") {
  constexpr std::size_t rows = 13;
  const activation kind = GENERATE(activation::relu, activation::tanh);
  for (const mlp_shape& shape : awkward_shapes(kind)) {
    const floats parameters = some_parameters(shape);
    const floats inputs = noise(rows * shape.inputs, 2);
    on_each_target([&] {
      mlp_pass pass(shape, rows);
      pass.use(parameters);
      const floats together = kept(pass.forward(inputs));
      for (const std::size_t count : {1U, 3U, 4U, 8U}) {
        CAPTURE(shape.inputs, shape.hidden, count);
        CHECK(same_bits(pass.forward(std::span(inputs).last(count * shape.inputs)),
                        std::span(together).last(count * shape.outputs)));
      }
    });
  }
}

TEST_CASE("a pass's bits do not depend on where its arrays lie") {
  constexpr std::size_t rows = 7;
  for (const mlp_shape& shape : awkward_shapes(activation::tanh)) {
    const floats parameters = some_parameters(shape);
    const auto results_at = [&](std::size_t offset) {
      const auto shifted = [&](floats values) {
        values.insert(values.begin(), offset, not_a_number);
        return values;
      };
      const floats weights = shifted(parameters);
      const floats inputs = shifted(noise(rows * shape.inputs, 2));
      const floats output_gradients = shifted(noise(rows * shape.outputs, 3));
      floats gradient(weights.size());
      mlp_pass pass(shape, rows + offset);
      pass.use(std::span(weights).subspan(offset));
      floats results = kept(pass.forward(std::span(inputs).subspan(offset)));
      pass.backward(std::span(output_gradients).subspan(offset),
                    std::span(gradient).subspan(offset));
      std::ranges::copy(std::span(gradient).subspan(offset), std::back_inserter(results));
      return results;
    };
    on_each_target([&] { CHECK(same_bits(results_at(0), results_at(3))); });
  }
}

TEST_CASE("a pass sees parameters that changed in place, and keeps nothing of earlier rows") {
  const mlp_shape shape{3, {20, 20}, 2, activation::tanh};
  floats parameters = some_parameters(shape, 1);
  floats gradient(parameters.size());
  mlp_pass pass(shape, 12);
  pass.use(parameters);
  const floats spoilt(12 * shape.inputs, not_a_number);
  pass.forward(spoilt);
  pass.backward(noise(12 * shape.outputs, 3), gradient);

  std::ranges::copy(some_parameters(shape, 2), parameters.begin());
  const floats inputs = noise(5 * shape.inputs, 4);
  const floats output_gradients = noise(5 * shape.outputs, 5);
  const plain_result wanted = run_plainly(shape, parameters, inputs, output_gradients);
  pass.use(parameters);
  const auto outputs = pass.forward(inputs);
  for (int repeat = 0; repeat < 2; ++repeat) {
    pass.backward(output_gradients, gradient);
    CHECK(worst_error(gradient, wanted.gradient) < 1e-5);
    CHECK(worst_error(outputs, wanted.outputs) < 1e-5);
  }
}

TEST_CASE("a NaN reaches its own row's outputs and the gradient") {
  const mlp_shape shape{3, {21, 16}, 2, GENERATE(activation::relu, activation::tanh)};
  const floats parameters = some_parameters(shape);
  floats inputs = noise(2 * shape.inputs, 2);
  inputs[1] = not_a_number;
  on_each_target([&] {
    mlp_pass pass(shape, 2);
    pass.use(parameters);
    const auto outputs = pass.forward(inputs);
    CHECK(all_nan(outputs.first(2)));
    CHECK(std::isfinite(outputs[2] + outputs[3]));
    floats gradient(parameters.size());
    pass.backward(floats(4, 1), gradient);
    CHECK(all_nan(std::span(gradient).subspan(21, 21)));
  });
}

TEST_CASE("backward tells of each layer when its gradient is final") {
  const mlp_shape shape{3, {9, 4}, 2, activation::tanh};
  const floats parameters = some_parameters(shape);
  const floats inputs = noise(2 * shape.inputs, 2);
  mlp_pass pass(shape, 2);
  pass.use(parameters);
  pass.forward(inputs);

  floats gradient(parameters.size(), not_a_number);
  floats when_told(parameters.size());
  std::vector<std::size_t> starts;
  pass.backward(floats(4, 1), gradient, [&](range part) {
    starts.push_back(part.start());
    for (const std::size_t i : part) when_told[i] = gradient[i];
    CHECK(all_nan(std::span(gradient).first(part.start())));
  });
  CHECK(starts == std::vector<std::size_t>{76, 36, 0});
  CHECK(when_told == gradient);
}

TEST_CASE("misuse of a pass is an error, after which it still works") {
  CHECK_THROWS_WITH(mlp_pass({0, {}, 1}, 1), says("widths must be from 1"));
  CHECK_THROWS_AS(mlp_pass({1, {4, 0}, 1}, 1), error);
  CHECK_THROWS_AS(mlp_pass({1, {}, mlp_shape::max_width + 1}, 1), error);
  CHECK_THROWS_AS(mlp_pass({1, {}, 4}, std::size_t{1} << 62), error);

  const mlp_shape shape{2, {}, 1};
  const floats parameters{2, 3, 1};
  const floats inputs{1, 1};
  floats gradient(3);
  floats too_short(2);
  CHECK_THROWS_AS(learn::initialise(shape, too_short, 1, 1), error);
  mlp_pass pass(shape, 2);
  CHECK_THROWS_WITH(pass.forward(inputs), says("after `use`"));
  CHECK_THROWS_WITH(pass.use(too_short), says("the parameters must number 3, not 2"));
  pass.use(parameters);
  CHECK_THROWS_WITH(pass.backward({}, gradient), says("needs a `forward`"));
  CHECK(pass.forward(inputs)[0] == 6);
  CHECK_THROWS_WITH(pass.forward(floats(3)), says("a multiple of 2, not 3"));
  CHECK_THROWS_WITH(pass.forward(floats(6)), says("at most 2, not 3"));
  CHECK_THROWS_AS(pass.backward(floats(2), gradient), error);
  CHECK_THROWS_AS(pass.backward(floats(1), too_short), error);
  pass.backward(floats{5}, gradient);
  CHECK(gradient == floats{5, 5, 5});
  pass.use(parameters);
  CHECK_THROWS_AS(pass.backward(floats{5}, gradient), error);
}

TEST_CASE("tanh is accurate, odd and never beyond 1") {
  floats inputs{0, 1e30F, infinity};
  for (int i = 0; i < 40'000; ++i) inputs.push_back(static_cast<float>(i) * 0.000'3F);
  for (int i = 1; i < 400; ++i) inputs.push_back(std::pow(0.85F, static_cast<float>(i)));
  on_each_target([&] {
    const auto tanh = [](floats values) {
      learn::detail::kernels().tanh(values.data(), values.size(), values.data());
      return values;
    };
    const auto negated = [](floats values) {
      for (float& value : values) value = -value;
      return values;
    };
    const floats found = tanh(inputs);
    double worst = 0;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const double wanted = std::tanh(static_cast<double>(inputs[i]));
      worst = std::max(worst, std::abs(found[i] - wanted) / std::max(wanted, 1e-300));
    }
    CHECK(worst < 4e-7);
    CHECK(std::ranges::all_of(found, [](float y) { return y >= 0 && y <= 1; }));
    CHECK(same_bits(tanh(negated(inputs)), negated(found)));
    CHECK(all_nan(tanh(floats(31, not_a_number))));
  });
}

TEST_CASE("fresh weights are orthogonal, with their gains, and biases are zero") {
  const mlp_shape shape{3, {64, 64, 7}, 2};
  floats parameters(shape.parameters(), not_a_number);
  learn::initialise(shape, parameters, 5, 0.01F);

  const float* weights = parameters.data();
  std::size_t inputs = shape.inputs;
  for (const std::size_t outputs : {64U, 64U, 7U, 2U}) {
    const auto at = [&](std::size_t vector, std::size_t i) -> double {
      return weights[inputs <= outputs ? vector * outputs + i : i * outputs + vector];
    };
    const double squared_gain = outputs == 2 ? 1e-4 : 2;
    double worst = 0;
    for (std::size_t a = 0; a < std::min(inputs, outputs); ++a) {
      for (std::size_t b = 0; b <= a; ++b) {
        double dot = 0;
        for (std::size_t i = 0; i < std::max(inputs, outputs); ++i) dot += at(a, i) * at(b, i);
        worst = std::max(worst, std::abs(dot / squared_gain - (a == b ? 1 : 0)));
      }
    }
    CHECK(worst < 1e-6);
    weights += inputs * outputs;
    CHECK(same_bits({weights, outputs}, floats(outputs)));
    weights += outputs;
    inputs = outputs;
  }
  CHECK(weights == parameters.data() + parameters.size());
}

TEST_CASE("a pass that has not gone backward holds no copy of the weights") {
  const auto resident_bytes = [] {
    long all = 0;
    long pages = 0;
    REQUIRE(std::ifstream("/proc/self/statm") >> all >> pages);
    return pages * sysconf(_SC_PAGESIZE);
  };
  const long before = resident_bytes();
  const learn::mlp_pass pass({.inputs = 1, .hidden = {8192, 4096}, .outputs = 1}, 1);  // 128 MiB
  CHECK(resident_bytes() - before < 64 << 20);
}

TEST_CASE("fresh weights follow the whole seed, and differ between layers") {
  const mlp_shape shape{8, {8, 8}, 1};
  const auto fresh = [&](std::uint64_t seed) {
    floats parameters(shape.parameters());
    learn::initialise(shape, parameters, seed, 1);
    return parameters;
  };
  const floats first = fresh(1);
  CHECK(fresh(1) == first);
  CHECK(fresh(2) != first);
  CHECK(fresh(1 + (std::uint64_t{1} << 40)) != first);
  CHECK_FALSE(same_bits(std::span(first).first(64), std::span(first).subspan(72, 64)));
}

}  // namespace
}  // namespace lockstep::test
