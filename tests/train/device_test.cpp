// Training on two OpenCL devices. Each call compiles for each device, so there are few calls.

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include <lockstep/recovery.hpp>
#include <lockstep/train/fit.hpp>

#include "blobs.hpp"
#include "support/catch.hpp"
#include "support/joined_threads.hpp"
#include "support/scratch_folder.hpp"

namespace lockstep::test {
namespace {

/// They stay open, and so keep their compiled product.
std::vector<device> first_devices(std::ptrdiff_t count) {
  static const std::vector<device> both{device("opencl:0"), device("opencl:1")};
  return {both.begin(), both.begin() + count};
}

void check_against_cpu(runtime& rt, const train::model& first, const train::dataset& data,
                       train::fit_options options) {
  train::model found = first;
  const train::fit_result result = train::fit(rt, found, data, options);
  CHECK(result.shards == options.devices.size());
  options.devices.clear();
  train::model due = first;
  const train::fit_result expected = train::fit(rt, due, data, options);

  for (std::size_t i = 0; i < options.epochs; ++i) {
    CHECK(result.epochs.at(i).loss == Approx(expected.epochs.at(i).loss).epsilon(1e-5));
  }
  CHECK(std::ranges::equal(found.parameters, due.parameters,
                           [](float a, float b) { return std::abs(a - b) < 2e-5; }));
}

TEST_CASE("devices train as the CPU does, with uneven and empty parts of a batch") {
  runtime rt({.workers = 2});
  // On two devices, batches are cut into 11 and 10 rows, and the last into one and none.
  const train::dataset data = blobs(43);
  const std::ptrdiff_t count = GENERATE(1, 2);
  // A width of 16 leaves no padding for the column of ones.
  check_against_cpu(
      rt, train::model::untrained(rt, {&data, 1}, {35, 16}, 7), data,
      {.epochs = 3, .batch = 21, .learning_rate = 0.01F, .devices = first_devices(count)});
}

TEST_CASE("devices fit a regression as the CPU does, without a hidden layer") {
  runtime rt({.workers = 1});
  train::dataset data = blobs(30);
  data.labels.clear();
  data.outputs = 2;
  for (std::size_t i = 0; i < 60; ++i) data.targets.push_back(500 + 10 * data.inputs[i * 6]);
  check_against_cpu(rt, train::model::untrained(rt, {&data, 1}, {}, 7), data,
                    {.epochs = 3, .batch = 9, .learning_rate = 0.01F, .devices = first_devices(2)});
}

TEST_CASE("devices end with the same bits on any workers, after rollbacks and after a resume") {
  const train::dataset data = blobs(50);
  runtime one({.workers = 1});
  runtime two({.workers = 2});
  train::fit_options options{.epochs = 3, .batch = 16, .devices = first_devices(2)};
  train::model expected = fresh_model(two, data);
  const double last_loss = train::fit(two, expected, data, options).epochs.at(2).loss;

  // The first failure comes after an epoch has changed the model, and goes back to the start.
  const scratch_folder folder;
  std::vector<std::uint64_t> returns;
  for (const auto& [fail_at, stop_at] : {std::pair{5U, 7U}, {10U, 99U}}) {
    runtime& rt = stop_at == 7 ? two : one;
    recovery guard(rt, {.folder = folder.path(),
                        .resume = true,
                        .every_steps = 9,
                        .retries = 1,
                        .on_notice = [&](const auto& notice) { returns.push_back(notice.step); }});
    options.guard = &guard;
    options.on_progress = [&guard, fail = fail_at, stop = stop_at](auto step, auto) mutable {
      if (step == stop) guard.request_stop();
      if (step != fail) return;
      fail = 0;
      throw std::runtime_error("planted");
    };
    train::model net = fresh_model(rt, data);
    const train::fit_result result = train::fit(rt, net, data, options);
    if (guard.has_stopped()) continue;
    CHECK(net.hash() == expected.hash());
    CHECK(result.epochs.at(2).loss == last_loss);
  }
  CHECK(returns == std::vector<std::uint64_t>{0, 7, 9});
}

TEST_CASE("processes are dealt the devices, and end with the bits of one that has them all") {
  const train::dataset data = blobs(50);
  const auto hash_in = [&](process_group* own) {
    runtime rt({.workers = 1, .placement = placement::none});
    train::model net = fresh_model(rt, data);
    train::fit(rt, net, data,
               {.epochs = 2, .batch = 16, .devices = first_devices(2), .across = own});
    return net.hash();
  };
  const std::string alone = hash_in(nullptr);
  CHECK(in_processes(3, [&](process_group& own) { return hash_in(&own); }) ==
        std::vector(3, alone));
}

TEST_CASE("what devices cannot train is refused at once") {
  runtime rt({.workers = 1});
  const train::dataset data = blobs(1000);
  const auto fit = [&](train::model net, const train::fit_options& options) {
    train::fit(rt, net, data, options);
  };
  const std::vector<device> only = first_devices(1);
  // PoCL is given 1 GiB, and takes a quarter of that in one buffer.
  const auto wide = [&](std::size_t width) {
    train::model net = fresh_model(rt, data);
    net.shape.hidden = {1, width};
    net.parameters.assign(net.shape.parameters(), 0);
    return net;
  };
  CHECK_THROWS_WITH(fit(wide(200'000), {.batch = 1000, .devices = only}),
                    says("opencl:0") && says("can hold 1024 MiB, but training needs 1542 MiB") &&
                        says("smaller batch"));
  CHECK_THROWS_WITH(fit(wide(100'000), {.batch = 1000, .devices = only}),
                    says("256 MiB in one buffer, but training needs 382 MiB"));

  train::model net = fresh_model(rt, data);
  CHECK_THROWS_WITH(fit(net, {.devices = {device("host:0")}}), says("has no compiler"));
  CHECK_THROWS_WITH(fit(net, {.devices = {only[0], only[0]}}), says("opencl:0 is listed twice"));
  CHECK_THROWS_WITH(fit(net, {.shards = 2, .devices = only}), says("each device is one shard"));
  CHECK_THROWS_WITH(fit(net, {.compression = train::compression::parse("bf16"), .devices = only}),
                    says("leave out the compression"));
  net.shape.activation = learn::activation::tanh;
  CHECK_THROWS_WITH(fit(net, {.devices = only}), says("ReLU"));
}

// The real NVRTC compiles the kernels and the plug-in checks their arguments, but none of them
// runs.
TEST_CASE("CUDA takes every kernel and launch", "[.mock-cuda]") {
  runtime rt({.workers = 1});
  const train::fit_options options{
      .epochs = 1, .batch = 4, .devices = {device("cuda:0"), device("cuda:1")}};
  train::dataset data = blobs(5);
  train::model classifier = fresh_model(rt, data);
  CHECK_NOTHROW(train::fit(rt, classifier, data, options));

  data.labels.clear();
  data.targets.assign(data.inputs.begin(), data.inputs.begin() + 15);
  train::model regression = fresh_model(rt, data);
  CHECK_NOTHROW(train::fit(rt, regression, data, options));
}

}  // namespace
}  // namespace lockstep::test
