#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <lockstep/train/federated.hpp>
#include <lockstep/train/fit.hpp>

#include "checkpoint_flags.hpp"
#include "data_flags.hpp"

namespace lockstep::cli {

/// The flags of `lockstep train`.
struct training_flags {
  data_flags data;
  std::optional<double> hold_out;
  std::vector<std::size_t> hidden = {256, 128};
  std::optional<std::string> out;
  checkpoint_flags checkpoints;

  train::fit_options fit;
  std::optional<std::string> devices;

  std::optional<std::size_t> clients;
  std::optional<double> concentration;
  train::federated_options federated;
  /// Those that were given and mean nothing without `--federated`.
  std::vector<std::string> federated_flags;

  std::vector<flag> flags();

  /// Throws `usage_error` for flags that do not go together, and `error` if `--out` cannot be
  /// written.
  void check() const;
};

}  // namespace lockstep::cli
