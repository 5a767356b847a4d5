// Each contender goes on training one model, an epoch a round. Lockstep's time is that of a whole
// call of `fit`, which also checks the data and starts Adam afresh.

#include <memory>
#include <sstream>
#include <stdexcept>

#include <fmt/core.h>

#include <lockstep/train/fit.hpp>

#include "harness/peer_process.hpp"
#include "races.hpp"

namespace lockstep::bench {
namespace {

void require_learning(const char* who, double loss) {
  constexpr double first_epochs_loss = 0.6;
  if (!(loss < first_epochs_loss))
    throw std::runtime_error(fmt::format("{}'s loss is {}", who, loss));
}

contender our_epochs(std::string name, const train_setup& setup, std::size_t workers,
                     train::fit_options options) {
  options.epochs = 1;
  runtime maker({.workers = workers});
  const auto measure = [&setup, workers, options, net = setup.untrained(maker)]() mutable {
    runtime rt({.workers = workers});
    train::fit_result result;
    ++options.seed;
    const double seconds =
        seconds_for([&] { result = train::fit(rt, net, setup.training, options); });
    require_learning("Lockstep", result.epochs.front().loss);
    return seconds;
  };
  return {.name = std::move(name), .measure = measure};
}

contender torch_epochs(const train_setup& setup) {
  const auto peer = std::make_shared<peer_process>(std::vector<std::string>{
      setup.python, LOCKSTEP_TORCH_PEER, setup.folder, std::to_string(setup.workers)});
  peer->read_line();
  const auto measure = [peer] {
    peer->write_line("");
    double seconds = 0;
    double loss = 1;
    std::istringstream(peer->read_line()) >> seconds >> loss;
    require_learning("PyTorch", loss);
    return seconds;
  };
  return {.name = "PyTorch", .measure = measure, .target = 1.5};
}

}  // namespace

race epoch_race(const train_setup& setup) {
  const auto line_up = [&setup] {
    std::vector<contender> field{
        our_epochs("lockstep", setup, setup.workers, {}),
        our_epochs("lockstep, 2 shards", setup, setup.workers, {.shards = 2}),
        our_epochs("lockstep, 1 worker", setup, 1, {})};
    if (!setup.python.empty()) field.push_back(torch_epochs(setup));
    return field;
  };
  return {.name = "epoch", .line_up = line_up, .rounds = 11};
}

}  // namespace lockstep::bench
