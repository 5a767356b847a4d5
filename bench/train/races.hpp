#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <lockstep/runtime.hpp>
#include <lockstep/train/load.hpp>

#include "harness/race.hpp"

namespace lockstep::bench {

struct train_setup {
  std::string folder = "/usr/share/datasets/fashion-mnist";
  std::string python;  ///< Empty, Lockstep runs without PyTorch.
  std::size_t workers = 0;
  train::dataset training;
  train::dataset test;
  std::string findings;  ///< Lines that follow the table of times.

  train::model untrained(runtime& rt, std::uint64_t seed = 0) const {
    return train::model::untrained(rt, {&training, 1}, {256, 128}, seed);
  }
};

/// An epoch of Adam in batches of 128, with the data in memory.
race epoch_race(const train_setup& setup);

/// Whole runs, whose accuracies and hashes go into `findings`.
std::vector<race> accuracy_races(train_setup& setup);

}  // namespace lockstep::bench
