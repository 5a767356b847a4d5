#include <algorithm>
#include <filesystem>
#include <set>
#include <stdexcept>

#include <fmt/core.h>
#include <unistd.h>

#include <lockstep/recovery.hpp>
#include <lockstep/train/federated.hpp>
#include <lockstep/train/fit.hpp>
#include <lockstep/train/predict.hpp>

#include "races.hpp"

namespace lockstep::bench {
namespace {

const char* verdict(bool is_met) { return is_met ? "met" : "MISSED"; }

double percent_right(runtime& rt, const train::model& net, const train_setup& setup) {
  return 100 * train::evaluate(rt, net, setup.test).accuracy;
}

/// Ten epochs of each. Returns the seconds of the uncompressed run.
double compressions(train_setup& setup) {
  runtime rt({.workers = setup.workers});
  double plain_accuracy = 0;
  double plain_seconds = 0;
  for (const std::string method : {"none", "bf16", "fp8", "mxfp4", "topk:0.01"}) {
    train::model net = setup.untrained(rt);
    train::fit_result result;
    const double seconds = seconds_for([&] {
      result =
          train::fit(rt, net, setup.training, {.compression = train::compression::parse(method)});
    });
    const double accuracy = percent_right(rt, net, setup);
    const double aim = method == "none" ? 87.5 : plain_accuracy - 1;
    if (method == "none") {
      plain_accuracy = accuracy;
      plain_seconds = seconds;
    }
    const double sent =
        static_cast<double>(result.bytes_sent) / static_cast<double>(result.bytes_uncompressed);
    setup.findings += fmt::format(
        "compression {}: {:.2f}% right in {:.1f} s, {:.1f}% of the bytes saved; aim {:.2f}%: {}\n",
        method, accuracy, seconds, 100 * (1 - sent), aim, verdict(accuracy >= aim));
  }
  return plain_seconds;
}

/// An epoch on several numbers of workers, and one that is stopped half-way and resumed.
void hashes(train_setup& setup) {
  const auto folder =
      std::filesystem::temp_directory_path() / fmt::format("lockstep-train-{}", getpid());
  const auto hash_on = [&](std::size_t workers, const recovery_options& options,
                           std::uint64_t stop_at) {
    runtime rt({.workers = workers});
    recovery guard(rt, options);
    train::model net = setup.untrained(rt);
    train::fit(
        rt, net, setup.training,
        {.epochs = 1, .guard = &guard, .on_progress = [&](std::uint64_t step, std::uint64_t) {
           if (step == stop_at) guard.request_stop();
         }});
    return net.hash();
  };
  std::set<std::string> found;
  for (const std::size_t workers : {1U, 2U, 3U, 8U}) found.insert(hash_on(workers, {}, 0));
  hash_on(2, {.folder = folder}, 200);
  found.insert(hash_on(3, {.folder = folder, .resume = true}, 0));
  remove_all(folder);
  setup.findings += fmt::format(
      "model hashes on 1, 2, 3 and 8 workers and after a resume: {} distinct; aim 1: {}\n",
      found.size(), verdict(found.size() == 1));
}

double federation(train_setup& setup) {
  constexpr double aim = 83;
  runtime rt({.workers = setup.workers});
  train::model net = setup.untrained(rt);
  std::size_t first_at_aim = 0;
  double seconds = 0;
  const auto on_round = [&](const train::round_report& round, const train::model& so_far) {
    seconds += round.seconds;
    if (first_at_aim == 0 && percent_right(rt, so_far, setup) >= aim) first_at_aim = round.round;
  };
  train::federate(rt, net, train::split_among(100, setup.training, 0, 0.5),
                  {.rounds = 200, .sample = 0.1, .dropout = 0.2, .on_round = on_round});
  setup.findings +=
      fmt::format("federated: {:.2f}% right after 200 rounds; aim {}%, first in round {}: {}\n",
                  percent_right(rt, net, setup), aim, first_at_aim, verdict(first_at_aim != 0));
  return seconds;
}

/// Returns the seconds that it takes to predict.
double ensemble(train_setup& setup) {
  runtime rt({.workers = setup.workers});
  std::vector<train::model> members;
  double mean = 0;
  setup.findings += "ensemble: members";
  for (std::uint64_t seed = 1; seed <= 5; ++seed) {
    train::fit(rt, members.emplace_back(setup.untrained(rt, seed)), setup.training, {.seed = seed});
    const double accuracy = percent_right(rt, members.back(), setup);
    setup.findings += fmt::format(" {:.2f}%", accuracy);
    mean += accuracy / 5;
  }
  train::predictions found;
  const double seconds = seconds_for([&] { found = train::predict(rt, members, setup.test); });
  const double together = 100 * found.score.value_or(train::score{}).accuracy;
  setup.findings += fmt::format(", together {:.2f}%; aim above {:.2f}%: {}\n", together, mean,
                                verdict(together > mean));
  return seconds;
}

race once(std::string name, const std::function<double()>& measure) {
  return {
      .name = std::move(name),
      .line_up = [=] { return std::vector<contender>{{.name = "lockstep", .measure = measure}}; },
      .rounds = 1};
}

}  // namespace

std::vector<race> accuracy_races(train_setup& setup) {
  return {once("compression", [&] { return compressions(setup); }),
          once("hash", [&] { return seconds_for([&] { hashes(setup); }); }),
          once("federated", [&] { return federation(setup); }),
          once("ensemble", [&] { return ensemble(setup); })};
}

}  // namespace lockstep::bench
