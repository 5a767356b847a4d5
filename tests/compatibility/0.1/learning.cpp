#include <array>
#include <cmath>
#include <fstream>
#include <vector>

#include <lockstep/learn/losses.hpp>
#include <lockstep/learn/mlp.hpp>
#include <lockstep/learn/normaliser.hpp>
#include <lockstep/learn/optimiser.hpp>
#include <lockstep/runtime.hpp>
#include <lockstep/train/federated.hpp>
#include <lockstep/train/fit.hpp>
#include <lockstep/train/load.hpp>
#include <lockstep/train/predict.hpp>

#include "expect.hpp"

namespace user {
namespace {

namespace learn = lockstep::learn;
namespace train = lockstep::train;

void networks() {
  const learn::mlp_shape shape{
      .inputs = 1, .hidden = {2}, .outputs = 2, .activation = learn::activation::tanh};
  expect(shape.parameters() == 10 && shape.inputs < learn::mlp_shape::max_width);
  std::vector<float> parameters(10);
  std::vector<float> gradient(10);
  learn::initialise(shape, parameters, 1, 0);
  learn::mlp_pass pass(shape, 1);
  pass.use(parameters);
  const std::array input{1.F};
  const std::span<const float> logits = pass.forward(input);

  std::array<float, 2> chances{};
  std::array<float, 2> slopes{};
  learn::softmax(logits, 2, chances, slopes);
  expect(learn::squared_error(chances, std::array{0.5F, 0.5F}, 1, slopes) < 1e-9);
  expect(learn::cross_entropy(logits, 2, std::array{1U}, 1, slopes) > 0.69);
  pass.backward(slopes, gradient, [](lockstep::range part) { expect(!part.empty()); });

  const lockstep::range all(0, 10);
  const std::array<std::span<const float>, 1> shards{gradient};
  const double squares = learn::add_shards(shards, gradient, all);
  const learn::descent how{
      .number = 1, .learning_rate = 0.1F, .gradient_scale = learn::clipping_scale(squares, 9)};
  learn::adam adam(10, learn::adam_options{.beta1 = 0.9F, .beta2 = 0.99F, .epsilon = 1e-8F});
  learn::sgd sgd(10, learn::sgd_options{.momentum = 0.5F});
  adam.step(parameters, gradient, how, all);
  sgd.step(parameters, gradient, how, all);
  expect(parameters[9] > 0 && adam.first_moments()[9] < 0 && adam.second_moments()[9] > 0);
  expect(sgd.velocities()[9] == gradient[9]);

  learn::normaliser seen(1);
  std::array rows{1.F, 3.F};
  seen.add(rows);
  seen.merge(learn::normaliser(seen.count(), seen.mean(), seen.variance()));
  seen.apply(rows, rows);
  expect(seen.count() == 4 && std::abs(rows[1] - 1) < 1e-6F);
  seen.clear();
}

train::dataset load_table(lockstep::runtime& rt) {
  std::ofstream("signs.csv") << "id,x,sign\n1,-1,minus\n2,1,plus\n3,-2,minus\n4,2,plus\n";
  const train::loaded_data all =
      train::load(rt, std::array{std::filesystem::path("signs.csv")},
                  train::load_options{.answers = {"sign"},
                                      .ignored = {"id"},
                                      .task = train::task::classification,
                                      .test = "signs.csv",
                                      .separator = ',',
                                      .header = true,
                                      .decimal_mark = '.',
                                      .memory_limit = 1 << 30,
                                      .on_warning = [](const std::string&) {}});
  train::dataset data = all.training.at(0);
  expect(all.test.has_value() && train::hold_out(data, 0.25, 1).rows() == 1);
  expect(data.labels.size() == 3 && data.classes[1] == "plus");
  return all.training[0];
}

void fitting(lockstep::runtime& rt, train::model& net, const train::dataset& data) {
  using method = train::compression::method;
  static_assert(differ(method::none, method::bf16, method::fp8, method::mxfp4));
  expect(train::compression::parse("bf16").name() == "bf16");
  const train::fit_options options{
      .epochs = 30,
      .batch = 4,
      .learning_rate = 0.1F,
      .seed = 1,
      .shards = 2,
      .compression = {.kind = method::top_k, .fraction = 0.5},
      .devices = {},
      .guard = nullptr,
      .across = nullptr,
      .on_progress = [](std::uint64_t step, std::uint64_t steps) { expect(step <= steps); },
      .on_epoch = [](const train::epoch_report& one,
                     const train::model&) { expect(one.epoch > 0); }};
  train::check(options);
  const train::fit_result end = train::fit(rt, net, data, options);
  expect(end.epochs[29].loss < end.epochs[0].loss && end.epochs[0].seconds >= 0);
  expect(end.shards < train::fit_options::max_shards && end.bytes_sent > 0);
  expect(end.bytes_uncompressed > 0);
}

void federating(lockstep::runtime& rt, train::model& net, const train::dataset& data) {
  const train::federated_options options{
      .rounds = 2,
      .seed = 1,
      .local_epochs = 1,
      .batch = 2,
      .learning_rate = 0.01F,
      .sample = 1,
      .dropout = 0,
      .quorum = 1,
      .deadline = 1e9,
      .guard = nullptr,
      .across = nullptr,
      .on_round = [](const train::round_report& one, const train::model&) {
        expect(one.round > 0);
      }};
  train::check(options);
  const auto last = train::federate(rt, net, train::split_among(2, data, 1, 1e6), options).at(1);
  expect(last.sampled <= train::max_clients && last.dropped + last.late == 0 && last.examples == 4);
  expect(last.loss >= 0 && last.simulated_seconds > 0 && last.seconds >= 0);
}

void regressions(lockstep::runtime& rt) {
  const train::dataset data{.features = 1,
                            .inputs = {0, 2},
                            .labels = {},
                            .targets = {1, 5},
                            .outputs = 1,
                            .feature_names = {"x"},
                            .classes = {},
                            .answer_names = {"y"},
                            .same_units = false};
  train::check(data);
  const train::model net = train::model::untrained(rt, std::span(&data, 1), {}, 0);
  expect(data.has_answers() && net.task == data.task() && net.task == train::task::regression);
  expect(net.parameters.size() == net.shape.parameters() && net.classes.empty());
  expect(net.feature_names[0] == "x" && net.answer_names[0] == "y");
  std::array x{3.F};
  std::array y{7.F};
  net.scale_inputs(x, x);
  net.scale_targets(y, y);
  expect(x[0] == (3 - net.input_offsets[0]) * net.input_scales[0]);
  expect(y[0] == (7 - net.target_offsets[0]) * net.target_scales[0]);
  expect(train::evaluate(rt, net, data).rmse > 0);
}

}  // namespace

void use_learning() {
  networks();
  lockstep::runtime rt;
  const train::dataset data = load_table(rt);
  train::model net = train::model::untrained(rt, std::span(&data, 1), {8}, 1);
  fitting(rt, net, data);
  federating(rt, net, data);
  regressions(rt);

  net.save("model.safetensors");
  const std::array members{net, train::model::load("model.safetensors")};
  expect(members[1].hash() == net.hash() && net.shape.activation == learn::activation::relu);
  train::check(net);
  train::check_match(net, data);
  train::check_ensemble(members, {});
  const train::predictions said =
      train::predict(rt, members, train::load_for(rt, net, "signs.csv"));
  expect(said.values.size() == 4 * said.outputs && said.row(1)[1] > 0.5F && said.likeliest(0) == 0);
  const train::score marks = said.score.value_or(train::score{});
  expect(marks.accuracy == 1 && marks.loss < 0.5);
}

}  // namespace user
