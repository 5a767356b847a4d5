// Minibatch training on ranks. In each step every rank takes its block of the batch's rows, and its
// replica adds its gradient to the others'. Which rows those are follows from the seed and the
// step's number, so a run resumes from that number.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <optional>

#include <lockstep/error.hpp>
#include <lockstep/train/fit.hpp>

#include "../preconditions.hpp"
#include "../replica.hpp"

namespace lockstep::train {
namespace detail {
namespace {

std::size_t shards_for(const fit_options& options) {
  // With fewer rows, a shard spends longer on moving its gradient than on computing it.
  constexpr std::size_t usual_rows = 32;
  constexpr std::size_t most_usual_shards = 64;
  if (!options.devices.empty()) return options.devices.size();
  return options.shards.value_or(
      std::clamp<std::size_t>(options.batch / usual_rows, 1, most_usual_shards));
}

class training {
 public:
  training(model& net, const dataset& data, const fit_options& options)
      : net_(net),
        data_(data),
        options_(options),
        batch_(std::min(options.batch, data.rows())),
        steps_per_epoch_((data.rows() + batch_ - 1) / batch_),
        steps_(options.epochs * steps_per_epoch_),
        result_{.epochs = {}, .shards = shards_for(options)} {}

  fit_result run(recovery& guard) && {
    const bool is_on_devices = !options_.devices.empty();
    if (!is_on_devices) require_room();
    name_settings(guard);
    guard.keep("epochs", result_.epochs);
    guard.keep("seconds", epoch_seconds_);
    const replica_maker make = is_on_devices
                                   ? device_replicas(net_, options_.devices, most_rows())
                                   : shard_replicas(net_, options_.compression, most_rows(), guard);

    // A driver or cuBLAS may compile at any call, and expects the stack of a thread.
    run_options ranks;
    if (is_on_devices) ranks.stack_size = std::size_t{8} << 20;
    const auto body = [&](rank& self, rank_state& state) { play(self, state, *make(self, state)); };
    const auto outcome = guard.run(result_.shards, body, ranks);
    result_.bytes_sent *= outcome.steps;
    result_.bytes_uncompressed =
        outcome.steps * result_.shards * net_.parameters.size() * sizeof(float);
    return std::move(result_);
  }

 private:
  using clock = std::chrono::steady_clock;

  std::size_t most_rows() const { return (batch_ + result_.shards - 1) / result_.shards; }

  void require_room() const {
    auto widths = static_cast<double>(net_.shape.inputs + net_.shape.outputs);
    for (const std::size_t width : net_.shape.hidden) widths += static_cast<double>(width);
    // A shard has a gradient, transposed weights and perhaps a residual; Adam has two moments.
    const auto shards = static_cast<double>(result_.shards);
    const double floats = (3 * shards + 3) * static_cast<double>(net_.parameters.size()) +
                          3 * widths * static_cast<double>(batch_);
    require_memory(floats * sizeof(float), "use fewer shards, a smaller batch or narrower layers");
  }

  void name_settings(recovery& guard) const {
    guard.depends_on("the method", options_.devices.empty() ? "data-parallel" : "on devices");
    guard.depends_on("the seed", options_.seed);
    guard.depends_on("the batch", batch_);
    guard.depends_on("the shards", result_.shards);
    guard.depends_on("the learning rate", options_.rate);
    guard.depends_on("the compression", options_.compression.name());
    name_inputs(guard, net_, {&data_, 1});
  }

  void play(rank& self, rank_state& state, replica& own) {
    row_gatherer rows(net_, most_rows());
    double loss = 0;
    state.keep("loss", loss);
    std::uint64_t step = state.start();
    if (step > steps_) {
      throw checkpoint_error("the checkpoint is from epoch " +
                             std::to_string((step - 1) / steps_per_epoch_ + 1) +
                             ", which is past this run's last; ask for more epochs");
    }
    if (self.id() == 0) {
      result_.bytes_sent = own.gradient_bytes() * self.size();
      lap_started_ = clock::now();
    }

    for (bool goes_on = true; goes_on && step < steps_; goes_on = state.checkpoint()) {
      const std::size_t epoch = step / steps_per_epoch_;
      const std::size_t first = step % steps_per_epoch_ * batch_;
      const std::size_t count = std::min(batch_, data_.rows() - first);
      const shuffled order(data_.rows(), {options_.seed, draw::epoch, epoch});
      const range block = self.block(count);
      const minibatch part =
          rows.gather(data_, order, {first + block.start(), first + block.stop()}, count);
      loss += own.step(part, {.number = ++step, .rate = options_.rate});

      std::optional<double> epoch_loss;
      if (step % steps_per_epoch_ == 0) {
        epoch_loss = self.all_reduce(std::exchange(loss, 0), sum);
        own.publish();
      }
      if (self.id() == 0) report(step, epoch_loss);
    }
    own.publish();
  }

  void report(std::uint64_t step, std::optional<double> epoch_loss) {
    const clock::time_point now = clock::now();
    epoch_seconds_ += std::chrono::duration<double>(now - std::exchange(lap_started_, now)).count();
    if (options_.on_progress) options_.on_progress(step, steps_);
    if (!epoch_loss) return;

    const std::size_t epoch = step / steps_per_epoch_;
    require_finite(*epoch_loss, "epoch", epoch);
    result_.epochs.push_back({.epoch = epoch,
                              .loss = *epoch_loss / static_cast<double>(data_.rows()),
                              .seconds = std::exchange(epoch_seconds_, 0)});
    if (options_.on_epoch) options_.on_epoch(result_.epochs.back(), net_);
    lap_started_ = clock::now();
  }

  model& net_;
  const dataset& data_;
  const fit_options& options_;
  std::size_t batch_;
  std::uint64_t steps_per_epoch_;
  std::uint64_t steps_;

  // Only rank 0 touches these.
  fit_result result_;
  double epoch_seconds_ = 0;
  clock::time_point lap_started_;
};

}  // namespace
}  // namespace detail

void check(const fit_options& options) {
  using detail::require_option;
  constexpr std::size_t most_epochs = 1'000'000'000;
  const std::size_t shards = detail::shards_for(options);
  require_option(options.epochs <= most_epochs, "the epochs", "at most a billion",
                 static_cast<double>(options.epochs));
  require_option(options.batch > 0, "the batch", "at least 1", 0);
  require_option(shards > 0 && shards <= fit_options::most_shards, "the shards", "from 1 to 4096",
                 static_cast<double>(shards));
  require_option(options.rate > 0 && std::isfinite(options.rate), "the learning rate",
                 "positive and finite", options.rate);
  const double fraction = options.compression.fraction;
  require_option(fraction > 0 && fraction <= 1, "the share that topk sends",
                 "above 0 and at most 1", fraction);
  if (options.devices.empty()) return;
  if (options.shards.value_or(shards) != shards) {
    throw error("each device is one shard; leave the number of shards unset");
  }
  if (options.compression.kind != compression::method::none) {
    throw error("devices send their gradients whole; leave out the compression or the devices");
  }
  for (const device& each : options.devices) {
    if (std::ranges::count(options.devices, each) > 1) throw error(each.id() + " is listed twice");
  }
}

fit_result fit(runtime& rt, model& net, const dataset& data, const fit_options& options) {
  check(options);
  detail::require_trainable(net, {&data, 1});
  recovery unguarded(rt, {});
  return detail::training(net, data, options)
      .run(options.guard != nullptr ? *options.guard : unguarded);
}

}  // namespace lockstep::train
