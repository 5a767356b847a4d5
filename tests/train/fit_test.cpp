#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include <lockstep/learn/losses.hpp>
#include <lockstep/learn/optimiser.hpp>
#include <lockstep/recovery.hpp>
#include <lockstep/train/fit.hpp>

#include "blobs.hpp"
#include "support/catch.hpp"
#include "support/scratch_folder.hpp"
#include "train/draws.hpp"

namespace lockstep::test {
namespace {

using train::compression;
using train::fit_options;

train::model fitted(runtime& rt, const train::dataset& data, const fit_options& options) {
  train::model net = fresh_model(rt, data);
  train::fit(rt, net, data, options);
  return net;
}

/// Adam on whole batches, on one thread.
std::vector<float> serially_fitted(train::model net, const train::dataset& data,
                                   const fit_options& options) {
  learn::mlp_pass pass(net.shape, options.batch);
  learn::adam optimiser(net.parameters.size());
  std::vector<float> gradient(net.parameters.size());
  std::uint64_t step = 0;
  for (std::size_t epoch = 0; epoch < options.epochs; ++epoch) {
    const train::detail::shuffled order(data.rows(),
                                        {options.seed, train::detail::draw::epoch, epoch});
    for (std::size_t first = 0; first < data.rows(); first += options.batch) {
      std::vector<float> inputs;
      std::vector<std::uint32_t> labels;
      for (const std::size_t place : range(first, std::min(first + options.batch, data.rows()))) {
        const auto row =
            std::span(data.inputs).subspan(order[place] * data.features, data.features);
        inputs.insert(inputs.end(), row.begin(), row.end());
        labels.push_back(data.labels[order[place]]);
      }
      net.scale_inputs(inputs, inputs);
      std::vector<float> slopes(labels.size() * data.outputs);
      pass.use(net.parameters);
      learn::cross_entropy(pass.forward(inputs), data.outputs, labels,
                           1 / static_cast<float>(labels.size()), slopes);
      pass.backward(slopes, gradient);
      optimiser.step(net.parameters, gradient,
                     {.number = ++step, .learning_rate = options.learning_rate},
                     {0, gradient.size()});
    }
  }
  return net.parameters;
}

TEST_CASE("a shuffled order has every number once, and depends on its key") {
  for (const std::size_t size : {1U, 2U, 15U, 16U, 17U, 1000U, 4097U}) {
    const train::detail::shuffled order(size, {1, train::detail::draw::epoch, 0});
    const train::detail::shuffled other(size, {1, train::detail::draw::epoch, 1});
    std::vector<std::size_t> seen(size);
    std::size_t agreements = 0;
    for (std::size_t place = 0; place < size; ++place) {
      ++seen.at(order[place]);
      agreements += order[place] == other[place] || order[place] == place ? 1U : 0U;
    }
    CHECK(std::ranges::min(seen) == 1);
    CHECK(agreements < 10);
  }
}

TEST_CASE("shards train as one would, with uneven and empty ones in the last batch") {
  runtime rt({.workers = 2});
  const train::dataset data = blobs(43);
  fit_options options{.epochs = 2, .batch = 20, .learning_rate = 0.01F, .seed = 3};
  const std::vector<float> expected = serially_fitted(fresh_model(rt, data), data, options);
  for (const std::size_t shards : {1U, 2U, 7U, 40U}) {
    CAPTURE(shards);
    options.shards = shards;
    for (const char* method : {"none", "topk:1"}) {
      options.compression = compression::parse(method);
      const std::vector<float> found = fitted(rt, data, options).parameters;
      float worst = 0;
      for (std::size_t i = 0; i < found.size(); ++i)
        worst = std::max(worst, std::abs(found[i] - expected[i]));
      CHECK(worst < 1e-4);
    }
  }
}

TEST_CASE("each compression learns, sends less, and gives the same bits on any workers") {
  const auto [method, most_bytes] = GENERATE(table<std::string, double>(
      {{"none", 1}, {"bf16", 0.5}, {"fp8", 0.3}, {"mxfp4", 0.145}, {"topk:0.05", 0.105}}));
  CAPTURE(method);
  const train::dataset data = blobs(210);
  const fit_options options{.epochs = 5,
                            .batch = 32,
                            .learning_rate = 0.02F,
                            .shards = 5,
                            .compression = compression::parse(method)};
  CHECK(options.compression.name() == method);

  runtime one({.workers = 1});
  train::model net = fresh_model(one, data);
  const train::fit_result result = train::fit(one, net, data, options);
  CHECK(train::evaluate(one, net, blobs(200, 2)).accuracy > 0.95);
  CHECK(result.epochs.at(4).loss < result.epochs.at(0).loss / 3);
  CHECK(result.bytes_uncompressed == std::size_t{35} * 5 * net.parameters.size() * 4);
  const double share =
      static_cast<double>(result.bytes_sent) / static_cast<double>(result.bytes_uncompressed);
  CHECK((share <= most_bytes && share > 0.9 * most_bytes));
  for (const std::size_t workers : {2U, 3U, 8U}) {
    runtime rt({.workers = workers});
    CHECK(fitted(rt, data, options).hash() == net.hash());
  }
}

TEST_CASE("a regression is fitted in its own units") {
  runtime rt({.workers = 2});
  train::dataset data = blobs(300);
  data.labels.clear();
  data.outputs = 1;
  for (std::size_t row = 0; row < 300; ++row) {
    data.targets.push_back(5000 +
                           100 * std::abs(data.inputs[row * 12] - data.inputs[row * 12 + 1]));
  }
  CHECK(train::evaluate(rt, fresh_model(rt, data), data).rmse > 80);
  CHECK(train::evaluate(rt, fitted(rt, data, {.epochs = 30, .batch = 32, .learning_rate = 0.01F}),
                        data)
            .rmse < 15);
}

TEST_CASE("training that is stopped or rolled back ends with the same bits and losses") {
  const train::dataset data = blobs(50);
  runtime one({.workers = 1});
  runtime three({.workers = 3});
  fit_options options{.epochs = 3,
                      .batch = 16,
                      .shards = 4,
                      .compression = compression::parse(GENERATE("none", "mxfp4", "topk:0.1"))};
  train::model expected = fresh_model(one, data);
  const double last_loss = train::fit(one, expected, data, options).epochs.at(2).loss;

  const scratch_folder folder;
  for (const std::uint64_t stop_at : {3U, 4U, 10U, 99U}) {
    runtime& rt = stop_at % 2 == 0 ? one : three;
    recovery guard(rt, {.folder = folder.path(), .resume = true, .retries = 1});
    options.guard = &guard;
    options.on_progress = [&, has_failed = false](std::uint64_t step, std::uint64_t) mutable {
      if (step == stop_at) guard.request_stop();
      if (step % 3 == 2 && !std::exchange(has_failed, true)) throw std::runtime_error("planted");
    };
    train::model net = fresh_model(rt, data);
    const train::fit_result result = train::fit(rt, net, data, options);
    REQUIRE(guard.step() == std::min<std::uint64_t>(stop_at, 12));
    if (guard.has_stopped()) continue;
    CHECK(net.hash() == expected.hash());
    CHECK(result.epochs.size() == 3);
    CHECK(result.epochs.back().loss == last_loss);
  }

  {
    // As if a later release initialised or scaled to other bits.
    train::model other = fresh_model(one, data);
    other.parameters[0] += 1;
    other.input_scales[0] *= 2;
    recovery guard(one, {.folder = folder.path(), .resume = true});
    options.guard = &guard;
    options.on_progress = {};
    train::fit(one, other, data, options);
    CHECK(other.hash() == expected.hash());
  }

  const auto resume_with = [&](const train::dataset& rows, fit_options changed) {
    recovery guard(one, {.folder = folder.path(), .resume = true});
    changed.guard = &guard;
    fitted(one, rows, changed);
  };
  CHECK_THROWS_WITH(resume_with(blobs(50, 2), options), says("the data"));
  options.epochs = 2;
  CHECK_THROWS_WITH(resume_with(data, options), says("ask for more epochs"));
  options.shards = 2;
  CHECK_THROWS_WITH(resume_with(data, options), says("the shards"));
}

TEST_CASE("more layers than a group has asynchronous calls train to the same bits") {
  const train::dataset data = blobs(20);
  const auto hash_on = [&](std::size_t workers) {
    runtime rt({.workers = workers});
    train::model net = train::model::untrained(rt, {&data, 1}, std::vector<std::size_t>(40, 12), 0);
    const std::string first = net.hash();
    train::fit(rt, net, data, {.epochs = 1, .batch = 8, .shards = 3});
    CHECK(net.hash() != first);
    return net.hash();
  };
  CHECK(hash_on(1) == hash_on(3));
}

TEST_CASE("bad settings, data that does not fit, and divergence are named") {
  runtime rt({.workers = 2});
  const train::dataset data = blobs(40);
  CHECK_THROWS_WITH(fitted(rt, data, {.batch = 0}), "the batch must be at least 1, not 0");
  CHECK_THROWS_WITH(fitted(rt, data, {.shards = 0}), says("the shards must be"));
  CHECK_THROWS_WITH(fitted(rt, data, {.learning_rate = -1}), says("the learning rate must be"));
  CHECK_THROWS_WITH(fitted(rt, data, {.batch = 8, .learning_rate = 1e30F}),
                    says("diverged in epoch 1"));
  for (const char* text :
       {"", "fp16", "topk", "topk:", "topk:0", "topk:2", "topk:0.1x", "topk:nan"}) {
    CHECK_THROWS_WITH(compression::parse(text), says("the compression must be"));
  }
  train::model net = fresh_model(rt, data);
  CHECK_THROWS_WITH(train::fit(rt, net, blobs(0)), "there are no rows to train on");
  CHECK_THROWS_AS(train::fit(rt, net, {.features = 1, .inputs = {1}, .labels = {0}, .outputs = 3}),
                  error);
}

}  // namespace
}  // namespace lockstep::test
