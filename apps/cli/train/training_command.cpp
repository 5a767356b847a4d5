#include <algorithm>
#include <cmath>
#include <memory>

#include <fmt/core.h>

#include <lockstep/recovery.hpp>

#include "commands.hpp"
#include "device_list.hpp"
#include "divergence.hpp"
#include "launch.hpp"
#include "terminal.hpp"
#include "training_report.hpp"

namespace lockstep::cli {
namespace {

/// "[#####...............] 25%, epoch 3 of 10, loss 0.412".
class training_bar {
 public:
  training_bar(const char* period, std::size_t periods) : period_(period), periods_(periods) {}

  void note_loss(double loss) {
    if (std::isfinite(loss)) loss_ = fmt::format(", loss {:.4g}", loss);
  }

  void show(std::uint64_t step, std::uint64_t steps) {
    if (!note_.is_due()) return;
    constexpr std::size_t columns = 20;
    const double share = static_cast<double>(step) / static_cast<double>(steps);
    const auto current = static_cast<std::size_t>(share * static_cast<double>(periods_)) + 1;
    note_.replace(fmt::format("[{:.<{}}] {:.0f}%, {} {} of {}{}",
                              std::string(static_cast<std::size_t>(share * columns), '#'), columns,
                              100 * share, period_, std::min(current, periods_), periods_, loss_));
  }

 private:
  progress_note note_{"Training"};
  const char* period_;
  std::size_t periods_;
  std::string loss_;
};

/// The test set: the same share of each file.
train::dataset hold_out_of_each(std::vector<train::dataset>& parts, double share,
                                std::uint64_t seed) {
  train::dataset all = train::hold_out(parts.front(), share, seed);
  for (train::dataset& part : std::span(parts).subspan(1)) {
    const train::dataset more = train::hold_out(part, share, ++seed);
    all.inputs.insert(all.inputs.end(), more.inputs.begin(), more.inputs.end());
    all.labels.insert(all.labels.end(), more.labels.begin(), more.labels.end());
    all.targets.insert(all.targets.end(), more.targets.begin(), more.targets.end());
  }
  return all;
}

train::fit_result fit_with_bar(runtime& rt, train::model& model, const train::dataset& data,
                               train::fit_options options) {
  training_bar bar("epoch", options.epochs);
  options.on_progress = [&](std::uint64_t step, std::uint64_t steps) { bar.show(step, steps); };
  options.on_epoch = [&](const train::epoch_report& ended, const train::model&) {
    bar.note_loss(ended.loss);
  };
  return train::fit(rt, model, data, options);
}

std::vector<train::round_report> federate_with_bar(runtime& rt, train::model& model,
                                                   std::span<const train::dataset> clients,
                                                   train::federated_options options) {
  training_bar bar("round", options.rounds);
  options.on_round = [&](const train::round_report& ended, const train::model&) {
    bar.note_loss(ended.loss);
    bar.show(ended.round, options.rounds);
  };
  return train::federate(rt, model, clients, options);
}

void require_an_answer(std::span<const train::round_report> rounds) {
  if (std::ranges::any_of(rounds, [](const auto& round) { return round.examples > 0; })) return;
  throw error(
      "no client with a row answered in any round, so nothing was learnt; raise --deadline or "
      "--sample, or lower --dropout");
}

void run_training(const shared_flags& shared, training_flags flags) {
  const std::uint64_t seed = flags.fit.seed = flags.federated.seed = shared.seed.value_or(0);
  flags.fit.across = launched_group();
  flags.check();
  if (flags.devices) flags.fit.devices = open_devices(*flags.devices);
  try {
    flags.clients ? train::check(flags.federated) : train::check(flags.fit);
  } catch (const error& mistake) {
    throw usage_error(mistake.what());
  }
  runtime rt(shared.runtime_options());
  recovery guard(rt, flags.checkpoints.options());
  flags.fit.guard = flags.federated.guard = &guard;

  std::optional<progress_note> note(std::in_place, "Reading");
  const std::vector<std::filesystem::path> paths(flags.data.paths.begin(), flags.data.paths.end());
  train::loaded_data data = train::load(rt, paths, flags.data.options);
  const bool holds_out = !data.test;
  if (!holds_out && flags.hold_out && is_first_process()) {
    warn("--hold-out has no effect, as the folder has a test set");
  }
  const train::dataset test =
      data.test ? *std::move(data.test)
                : hold_out_of_each(data.training, flags.hold_out.value_or(0.2), seed);

  note->replace("Initialising...");
  train::model model = train::model::untrained(rt, data.training, flags.hidden, seed);
  const workforce force = workforce::of(rt);
  training_report report{.flags = flags,
                         .model = model,
                         .force = force,
                         .test_rows = test.rows(),
                         .was_held_out = holds_out};
  for (const train::dataset& part : data.training) report.training_rows += part.rows();
  if (flags.clients && paths.size() == 1) {
    data.training = train::split_among(*flags.clients, data.training[0], seed, flags.concentration);
  }
  note.reset();

  flags.checkpoints.run(guard, flags.clients ? "round" : "step", [&] {
    if (flags.clients) {
      report.rounds = federate_with_bar(rt, model, data.training, flags.federated);
    } else {
      report.fitted = fit_with_bar(rt, model, data.training[0], flags.fit);
    }
  });
  if (flags.clients) require_an_answer(report.rounds);
  if (!is_first_process()) return;

  check_divergence(rt, model, data.training, report.losses());
  if (flags.out) model.save(*flags.out);
  if (test.rows() > 0) report.score = train::evaluate(rt, model, test);
  if (report.score && !std::isfinite(report.score->loss)) {
    warn(
        "the test loss is not finite, so the score means nothing; lower --lr, or look for test "
        "rows far beyond those trained on");
  }
  fmt::print("{}", shared.json ? report.json() : report.text());
}

}  // namespace

command training_command() {
  const auto flags = std::make_shared<training_flags>();
  return {.name = "train",
          .purpose = "Train a perceptron to classify or to predict quantities",
          .example = "lockstep train flowers.csv --label species --out flowers.safetensors",
          .flags = flags->flags(),
          .run = [flags](const shared_flags& shared) { run_training(shared, *flags); }};
}

}  // namespace lockstep::cli
