// Minibatch training on ranks. In each step every rank takes its block of the batch's rows, and its
// replica adds its gradient to the others'. Which rows those are follows from the seed and the
// step's number, so a run resumes from that number, and processes never send each other a row.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <memory>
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

/// The shards, or devices, that a process is dealt.
range shards_of(std::size_t process, std::size_t processes, std::size_t shards) {
  return even_part(shards, processes, process);
}

class training {
 public:
  training(model& net, const dataset& data, const fit_options& options, recovery& guard)
      : net_(net),
        data_(data),
        options_(options),
        across_(processes_of(options.across, options.guard)),
        processes_(across_ != nullptr ? across_->size() : 1),
        process_(across_ != nullptr ? across_->id() : 0),
        batch_(std::min(options.batch, data.rows())),
        steps_per_epoch_((data.rows() + batch_ - 1) / batch_),
        steps_(options.epochs * steps_per_epoch_),
        result_{.epochs = {}, .shards = shards_for(options)},
        make_(prepare(guard)) {}

  fit_result run(recovery& guard) {
    require_same_start(across_, net_, options_.epochs);

    // A driver or cuBLAS may compile at any call, and expects the stack of a thread.
    run_options ranks;
    if (!options_.devices.empty()) ranks.stack_size = std::size_t{8} << 20;
    const auto body = [&](rank& self, rank_state& state) {
      seating seats(self, result_.shards, across_);
      play(seats, state, seats.is_spare() ? nullptr : make_(seats, state).get());
    };
    const std::size_t spares = processes_ - std::min(processes_, result_.shards);
    const auto outcome = guard.run(result_.shards, spares, body, ranks);
    result_.bytes_sent *= outcome.steps;
    result_.bytes_uncompressed =
        outcome.steps * result_.shards * net_.parameters.size() * sizeof(float);
    return std::move(result_);
  }

 private:
  using clock = std::chrono::steady_clock;

  std::size_t most_rows() const { return (batch_ + result_.shards - 1) / result_.shards; }

  replica_maker prepare(recovery& guard) {
    name_settings(guard);
    guard.keep("epochs", result_.epochs);
    if (process_ == 0) guard.keep("seconds", epoch_seconds_);
    const range own = shards_of(process_, processes_, result_.shards);
    if (own.empty()) return {};
    if (options_.devices.empty()) {
      require_room(own.size());
      return shard_replicas(net_, options_.compression, most_rows(), guard);
    }
    return device_replicas(net_, std::span(options_.devices).subspan(own.start(), own.size()),
                           most_rows());
  }

  void require_room(std::size_t own_shards) const {
    auto widths = static_cast<double>(net_.shape.inputs + net_.shape.outputs);
    for (const std::size_t width : net_.shape.hidden) widths += static_cast<double>(width);
    // A shard has a gradient, transposed weights and perhaps a residual; Adam has two moments.
    const auto shards = static_cast<double>(own_shards);
    const double floats =
        (3 * shards + 3) * static_cast<double>(net_.parameters.size()) +
        3 * widths * static_cast<double>(std::min(batch_, own_shards * most_rows()));
    require_memory(floats * sizeof(float), "use fewer shards, a smaller batch or narrower layers");
  }

  void name_settings(recovery& guard) const {
    guard.depends_on("the method", options_.devices.empty() ? "data-parallel" : "on devices");
    guard.depends_on("the seed", options_.seed);
    guard.depends_on("the batch", batch_);
    guard.depends_on("the shards", result_.shards);
    guard.depends_on("the learning rate", options_.learning_rate);
    guard.depends_on("the compression", options_.compression.name());
    register_inputs(guard, net_, {&data_, 1});
  }

  /// A spare has no replica, and only keeps up with the model and the reports.
  void play(seating& seats, rank_state& state, replica* own) {
    row_gatherer rows(net_, most_rows());
    double loss = 0;
    if (own != nullptr) state.keep("loss", loss);
    std::uint64_t step = state.start();
    if (step > steps_) {
      throw checkpoint_error("the checkpoint is from epoch " +
                             std::to_string((step - 1) / steps_per_epoch_ + 1) +
                             ", which is past this run's last; ask for more epochs");
    }
    const std::uint64_t bytes = seats.all().broadcast(own ? own->gradient_bytes() : 0, 0);
    if (seats.leads()) {
      result_.bytes_sent = bytes * result_.shards;
      lap_started_ = clock::now();
    }

    for (bool goes_on = true; goes_on && step < steps_; goes_on = state.cut()) {
      if (own != nullptr) {
        loss += own->step(rows_of(step, seats.shards(), rows),
                          {.number = step + 1, .learning_rate = options_.learning_rate});
      }
      ++step;
      if (seats.leads()) note_step(step);
      if (step % steps_per_epoch_ == 0) end_epoch(seats, own, step, std::exchange(loss, 0));
    }
    publish(seats, own);
  }

  minibatch rows_of(std::uint64_t step, const group& shards, row_gatherer& rows) const {
    const std::size_t first = step % steps_per_epoch_ * batch_;
    const std::size_t count = std::min(batch_, data_.rows() - first);
    const shuffled order(data_.rows(), {options_.seed, draw::epoch, step / steps_per_epoch_});
    const range block = shards.block(count);
    return rows.gather(data_, order, {first + block.start(), first + block.stop()}, count);
  }

  void note_step(std::uint64_t step) {
    const clock::time_point now = clock::now();
    epoch_seconds_ += std::chrono::duration<double>(now - std::exchange(lap_started_, now)).count();
    if (options_.on_progress) options_.on_progress(step, steps_);
  }

  void end_epoch(seating& seats, replica* own, std::uint64_t step, double own_loss) {
    const double loss = seats.shards().all_reduce(own_loss, sum);
    publish(seats, own);
    if (!seats.leads()) return;

    epoch_report ended{.epoch = step / steps_per_epoch_,
                       .loss = loss / static_cast<double>(data_.rows()),
                       .seconds = std::exchange(epoch_seconds_, 0)};
    if (across_ != nullptr) ended = seats.leaders().broadcast(ended, 0);
    require_finite(ended.loss, "epoch", ended.epoch);
    result_.epochs.push_back(ended);
    if (options_.on_epoch) options_.on_epoch(ended, net_);
    lap_started_ = clock::now();
  }

  /// Every process gets the model of process 0. Devices may round otherwise, but shards must not.
  void publish(seating& seats, replica* own) {
    if (own != nullptr) own->publish();
    if (across_ == nullptr || !seats.leads()) return;
    const std::string before = net_.hash();
    seats.leaders().broadcast(net_.parameters, 0);
    if (own == nullptr || !options_.devices.empty() || net_.hash() == before) return;
    throw error("the model of process " + std::to_string(process_) +
                " has drifted from that of process 0; all need the same build and instruction set");
  }

  model& net_;
  const dataset& data_;
  const fit_options& options_;
  process_group* across_;
  std::size_t processes_;
  std::size_t process_;
  std::size_t batch_;
  std::uint64_t steps_per_epoch_;
  std::uint64_t steps_;

  // Only a process's first rank touches these.
  fit_result result_;
  double epoch_seconds_ = 0;
  clock::time_point lap_started_;

  replica_maker make_;  // last, as `prepare` uses the rest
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
  require_option(shards > 0 && shards <= fit_options::max_shards, "the shards", "from 1 to 4096",
                 static_cast<double>(shards));
  require_option(options.learning_rate > 0 && std::isfinite(options.learning_rate),
                 "the learning rate", "positive and finite", options.learning_rate);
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
  const process_group* const across = detail::processes_of(options.across, options.guard);
  const std::size_t processes = across != nullptr ? across->size() : 1;
  for (std::size_t process = 0; process < processes; ++process) {
    const range own = detail::shards_of(process, processes, shards);
    const auto devices = std::span(options.devices).subspan(own.start(), own.size());
    for (const device& each : devices) {
      if (std::ranges::count(devices, each) > 1) throw error(each.id() + " is listed twice");
    }
  }
}

fit_result fit(runtime& rt, model& net, const dataset& data, const fit_options& options) {
  std::optional<recovery> unguarded;
  recovery& guard = options.guard != nullptr
                        ? *options.guard
                        : unguarded.emplace(rt, recovery_options{.across = options.across});
  std::unique_ptr<detail::training> work;
  guard.together([&] {
    check(options);
    detail::require_trainable(net, {&data, 1});
    work = std::make_unique<detail::training>(net, data, options, guard);
  });
  return work->run(guard);
}

}  // namespace lockstep::train
