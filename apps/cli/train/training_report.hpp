#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <lockstep/train/federated.hpp>
#include <lockstep/train/fit.hpp>

#include "training_flags.hpp"
#include "workforce.hpp"

namespace lockstep::cli {

/// What `lockstep train` prints.
struct training_report {
  const training_flags& flags;
  const train::model& model;
  workforce force;
  std::size_t training_rows = 0;
  std::size_t test_rows = 0;
  bool was_held_out = false;

  train::fit_result fitted = {};
  std::vector<train::round_report> rounds = {};  ///< In place of `fitted`, if federated.
  std::optional<train::score> score = {};

  /// Of each epoch or round. That of a round which nobody answered is NaN.
  std::vector<double> losses() const;

  std::string text() const;
  std::string json() const;
};

}  // namespace lockstep::cli
