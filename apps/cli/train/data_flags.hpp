#pragma once

#include <optional>
#include <string>
#include <vector>

#include <lockstep/train/load.hpp>

#include "command.hpp"

namespace lockstep::cli {

/// How `train` and `predict` read their data.
struct data_flags {
  std::vector<std::string> paths;
  train::load_options options;

  std::vector<flag> flags();

  /// Throws `usage_error` if `output` is one of the files that are read.
  void protect_from(const std::string& output, const std::string& flag) const;
};

/// "3,000 rows of 784 features".
std::string describe_rows(std::size_t rows, std::size_t features);
/// "accuracy 88.41%, loss 0.3312" or "RMSE 2.5".
std::string describe_score(const train::score& score);

}  // namespace lockstep::cli
