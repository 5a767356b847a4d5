// Races the perceptron's fused kernels against the same passes built on matrix libraries.

#include <algorithm>
#include <cmath>
#include <memory>
#include <random>
#include <stdexcept>

#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <hwy/targets.h>

#include <lockstep/learn/losses.hpp>
#include <lockstep/learn/optimiser.hpp>

#include "harness/cores.hpp"
#include "harness/race.hpp"
#include "library_pass.hpp"

namespace lockstep::bench {
namespace {

using learn::activation;
using learn::mlp_shape;

const std::vector<std::pair<std::string, planner>> peers{
#ifdef LOCKSTEP_HAS_OPENBLAS
    {"OpenBLAS", plan_with_openblas},
#endif
#ifdef LOCKSTEP_HAS_ONEDNN
    {"oneDNN", plan_with_onednn},
#endif
#ifdef LOCKSTEP_HAS_LIBXSMM
    {"LIBXSMM", plan_with_libxsmm},
#endif
};

line_vector normal_values(std::size_t count, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<float> normal;
  line_vector values(count);
  for (float& value : values) value = normal(random);
  return values;
}

/// The time of one call on the first core, once a first call has warmed the caches.
template <class Work>
double time_per_call(std::size_t calls, Work work) {
  const core_pin pin(0);
  work();
  const double seconds = seconds_for([&] {
    for (std::size_t i = 0; i < calls; ++i) {
      work();
      benchmark::ClobberMemory();
    }
  });
  return seconds / static_cast<double>(calls);
}

/// Acting is one `forward`. Learning is one `use`, then `forward` and `backward` for each shard.
struct workload {
  mlp_shape shape;
  std::size_t rows;
  std::size_t shards = 0;

  std::string name() const {
    const std::string network =
        fmt::format("{}-{}-{} {}", shape.inputs, fmt::join(shape.hidden, "-"), shape.outputs,
                    shape.activation == activation::relu ? "relu" : "tanh");
    return shards == 0 ? fmt::format("acting, {}, batch {}", network, rows)
                       : fmt::format("learning, {}, batch {} x {}", network, shards, rows);
  }
};

class course {
 public:
  explicit course(const workload& work)
      : work_(work),
        parameters_(work.shape.parameters()),
        inputs_(normal_values(turns() * work.rows * work.shape.inputs, 1)),
        output_gradients_(normal_values(work.rows * work.shape.outputs, 2)),
        gradient_(parameters_.size()) {
    learn::initialise(work.shape, parameters_, 1, 1);
  }

  /// Every contender must agree with the one that ran first.
  template <class Pass>
  double measure(Pass& pass) {
    constexpr std::size_t products_in_a_round = 20'000'000;
    const std::size_t calls = 1 + products_in_a_round / (turns() * work_.rows * parameters_.size());
    std::span<const float> results;
    std::ranges::fill(gradient_, 0.0F);
    pass.use(parameters_);
    const double seconds = time_per_call(
        calls, [&] { results = work_.shards == 0 ? pass.forward(inputs_) : learn_with(pass); });
    if (agreed_.empty()) agreed_.assign(results.begin(), results.end());
    const auto close = [](float a, float b) { return std::abs(a - b) < 1e-3F * (1 + std::abs(a)); };
    if (!std::ranges::equal(agreed_, results, close)) throw std::runtime_error("results differ");
    return seconds;
  }

 private:
  std::size_t turns() const { return std::max<std::size_t>(work_.shards, 1); }

  template <class Pass>
  std::span<const float> learn_with(Pass& pass) {
    const std::size_t shard = inputs_.size() / work_.shards;
    pass.use(parameters_);
    for (std::size_t start = 0; start < inputs_.size(); start += shard) {
      pass.forward(std::span(inputs_).subspan(start, shard));
      pass.backward(output_gradients_, gradient_);
    }
    return gradient_;
  }

  workload work_;
  line_vector parameters_;
  line_vector inputs_;
  line_vector output_gradients_;
  line_vector gradient_;
  line_vector agreed_;
};

// A pass keeps the kernels that it was built with.
std::shared_ptr<learn::mlp_pass> pass_without_avx512(const workload& work) {
  hwy::DisableTargets(HWY_AVX3);
  auto pass = std::make_shared<learn::mlp_pass>(work.shape, work.rows);
  hwy::DisableTargets(0);
  return pass;
}

std::vector<contender> passes_for(const workload& work) {
  const auto shared = std::make_shared<course>(work);
  const auto timed = [=](const auto& pass) { return [=] { return shared->measure(*pass); }; };
  std::vector<contender> all{
      {"mlp_pass", timed(std::make_shared<learn::mlp_pass>(work.shape, work.rows))}};
  if ((hwy::SupportedTargets() & HWY_AVX3) != 0) {
    all.push_back({"mlp_pass, AVX2", timed(pass_without_avx512(work))});
  }
  for (const auto& [name, plan] : peers) {
    all.push_back(
        {name, timed(std::make_shared<library_pass>(work.shape, work.rows, plan)), "", 1});
  }
  return all;
}

// What an update needs beside its passes. These have no peers.
std::vector<contender> other_steps() {
  static constexpr std::size_t size = 4481;  // The parameters of 3-64-64-1.
  const auto add = [] {
    const std::vector<line_vector> shards(4, normal_values(size, 1));
    const std::vector<std::span<const float>> spans(shards.begin(), shards.end());
    line_vector total(size);
    return time_per_call(500, [&] { learn::add_shards(spans, total, {0, size}); });
  };
  const auto step = [] {
    line_vector parameters(size);
    const line_vector gradient = normal_values(size, 1);
    learn::adam adam(size);
    learn::descent how;
    return time_per_call(500, [&] {
      adam.step(parameters, gradient, how, {0, size});
      ++how.number;
    });
  };
  const auto soften = [](std::size_t rows, std::size_t classes) {
    const line_vector logits = normal_values(rows * classes, 1);
    line_vector probabilities(logits.size());
    line_vector logs(logits.size());
    return time_per_call(2000, [&] { learn::softmax(logits, classes, probabilities, logs); });
  };
  const auto initialise = [] {
    const mlp_shape shape{3, {64, 64}, 1};
    line_vector parameters(size);
    return time_per_call(4, [&] { learn::initialise(shape, parameters, 1, 1); });
  };
  return {{"adam::step", step},
          {"add_shards, 4 shards", add},
          {"softmax, 1 x 2", [=] { return soften(1, 2); }},
          {"softmax, 64 x 2", [=] { return soften(64, 2); }},
          {"softmax, 64 x 10", [=] { return soften(64, 10); }},
          {"initialise", initialise}};
}

std::vector<race> learning_races() {
  const mlp_shape pendulum{3, {64, 64}, 1, activation::relu};
  const mlp_shape acrobot{6, {64, 64}, 3, activation::tanh};
  const mlp_shape cart_pole{4, {32, 32}, 2, activation::tanh};
  const mlp_shape images{784, {256, 128}, 10, activation::relu};
  const std::vector<workload> workloads{
      {pendulum, 64, 4}, {pendulum, 33, 4}, {acrobot, 64, 4}, {cart_pole, 64, 4}, {images, 32, 4},
      {images, 128, 1},  {pendulum, 1},     {pendulum, 4},    {pendulum, 16},     {cart_pole, 8}};
  std::vector<race> races{{"other steps, 3-64-64-1", other_steps}};
  for (const workload& work : workloads) {
    races.push_back({work.name(), [=] { return passes_for(work); }});
  }
  return races;
}

}  // namespace
}  // namespace lockstep::bench

int main(int argc, char** argv) {
  return lockstep::bench::run_races("Perceptrons on one core, against matrix libraries.", argc,
                                    argv, lockstep::bench::learning_races);
}
