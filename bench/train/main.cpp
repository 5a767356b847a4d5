// A 784-256-128-10 perceptron on Fashion-MNIST, beside PyTorch.

#include <array>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <stdexcept>
#include <utility>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include "races.hpp"

namespace lockstep::bench {
namespace {

void load_fashion(train_setup& setup) {
  runtime rt({.workers = setup.workers});
  setup.workers = rt.workers();
  train::loaded_data data = train::load(rt, std::array{std::filesystem::path(setup.folder)});
  if (!data.test) throw std::runtime_error(setup.folder + " has no test set");
  setup.training = std::move(data.training.front());
  setup.test = std::move(*data.test);
}

int train_main(int argc, char** argv) {
  train_setup setup;
  CLI::App flags("Races training on Fashion-MNIST against PyTorch, and checks its accuracy.");
  flags.add_option("--data", setup.folder,
                   "Its four files (default: Debian's dataset-fashion-mnist)");
  flags.add_option("--python", setup.python, "A Python that can import torch");
  flags.add_option("--workers", setup.workers, "Threads for every contender (default: one a core)");
  flags.footer("Example: ./dev bench train --python ../venv/bin/python --only epoch");

  const int status = run_races(flags, argc, argv, [&] {
    if (setup.python.empty())
      fmt::print(stderr, "Timing without PyTorch; to race it, pass --python PYTHON.\n");
    load_fashion(setup);
    std::vector<race> races = accuracy_races(setup);
    races.insert(races.begin(), epoch_race(setup));
    return races;
  });
  fmt::print("\n{}", setup.findings);
  return status;
}

}  // namespace
}  // namespace lockstep::bench

int main(int argc, char** argv) try {
  return lockstep::bench::train_main(argc, argv);
} catch (const std::exception& failure) {
  std::fprintf(stderr, "error: %s\n", failure.what());
  return 1;
}
