#include "data_flags.hpp"

#include <cmath>
#include <filesystem>

#include <fmt/core.h>

#include "launch.hpp"
#include "table_flags.hpp"
#include "terminal.hpp"

namespace lockstep::cli {

std::vector<flag> data_flags::flags() {
  if (is_first_process()) options.on_warning = warn;
  const auto add_to = [](std::vector<std::string>& list) {
    return [&list](const std::string& word) { list.push_back(word); };
  };
  return {{"--label", "COLUMN",
           "The answers: a name in the header, a number from 1, or an IDX or .npy file; repeat it "
           "for several targets",
           add_to(options.answers), flag::takes::word_each_time},
          {"--ignore", "COLUMN", "Leave this column out; repeat the flag for several",
           add_to(options.ignored), flag::takes::word_each_time},
          separator_flag(options.separator),
          switch_flag("--header", options.header, true,
                      "The first row names the columns (default: detected)"),
          switch_flag("--no-header", options.header, false, "The first row is data")
              .excluding({"--header"}),
          decimal_flag(options.decimal_mark, "number")};
}

void data_flags::protect_from(const std::string& output, const std::string& flag) const {
  std::vector<std::string> inputs = paths;
  if (options.test) inputs.push_back(*options.test);
  inputs.insert(inputs.end(), options.answers.begin(), options.answers.end());
  for (const std::string& input : inputs) {
    std::error_code either_is_missing;
    if (!std::filesystem::equivalent(output, input, either_is_missing)) continue;
    throw usage_error(fmt::format("{} names the input {}, which it would replace", flag, input));
  }
}

std::string describe_rows(std::size_t rows, std::size_t features) {
  return fmt::format("{} of {}", counted(rows, "row", "rows"),
                     counted(features, "feature", "features"));
}

std::string describe_score(const train::score& score) {
  if (std::isnan(score.accuracy)) return fmt::format("RMSE {:.5g}", score.rmse);
  return fmt::format("accuracy {:.2f}%, loss {:.4f}", 100 * score.accuracy, score.loss);
}

}  // namespace lockstep::cli
