#include <algorithm>
#include <cmath>
#include <filesystem>
#include <memory>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <lockstep/error.hpp>
#include <lockstep/rl/policy.hpp>
#include <lockstep/runtime.hpp>

#include "commands.hpp"
#include "environment_choice.hpp"
#include "run_folder.hpp"
#include "settings_file.hpp"
#include "terminal.hpp"

namespace lockstep::cli {
namespace {

namespace fs = std::filesystem;
using json = nlohmann::ordered_json;

/// Each episode's return is kept, and printed by `--json`.
constexpr std::size_t most_episodes = 10'000'000;

struct eval_flags {
  std::optional<std::string> place;
  std::optional<std::string> environment;
  std::size_t episodes = rl::evaluation_options().episodes;
};

/// The environment that a saved policy was trained on. Code is never loaded on a file's word alone.
rl::environment home_of(const rl::policy& learnt, const fs::path& place) {
  if (is_built_in(learnt.environment)) return rl::find_environment(learnt.environment);
  const fs::path settings = place / run_folder::settings_name;
  std::error_code missing;
  const auto origin = fs::is_regular_file(settings, missing) ? read_origin(settings) : std::nullopt;
  if (origin && origin->is_trusted()) {
    complain("loading " + printable(origin->path));
    return rl::find_environment(origin->path);
  }
  if (origin) {
    throw usage_error(fmt::format(
        "{} was trained on {}, which has since been moved, changed or copied, or is another "
        "user's. Loading a shared object runs its code, so name one that you trust with --env",
        place.string(), printable(origin->path)));
  }
  throw usage_error(fmt::format(
      "{} was trained on '{}', which is not built in; name its shared object with --env, or score "
      "it in the program that defines it",
      place.string(), printable(learnt.environment)));
}

double deviation_of(const rl::evaluation& score) {
  double squares = 0;
  for (const double each : score.returns) squares += (each - score.mean) * (each - score.mean);
  return std::sqrt(squares / static_cast<double>(score.returns.size()));
}

void run_eval(const shared_flags& shared, const eval_flags& flags) {
  if (!flags.place) throw usage_error("name the DIR that training saved to, or a policy's file");
  const fs::path file = file_in(*flags.place, run_folder::policy_name);
  const rl::policy learnt = rl::policy::load(file);
  const rl::environment world =
      flags.environment ? choose_environment(*flags.environment) : home_of(learnt, *flags.place);
  if (world.spaces != learnt.spaces) {
    throw error(fmt::format("{} is for {}, but {} has {}", file.string(), in_words(learnt.spaces),
                            printable(world.name), in_words(world.spaces)));
  }

  runtime rt(shared.runtime_options());
  const rl::evaluation score = [&] {
    const progress_note note("Scoring");
    return rl::evaluate(rt, world, learnt,
                        {.episodes = flags.episodes, .seed = shared.seed.value_or(0)});
  }();

  if (shared.json) {
    const json report{{"environment", world.name},    {"episodes", flags.episodes},
                      {"eval_return", score.mean},    {"deviation", deviation_of(score)},
                      {"policy_hash", learnt.hash()}, {"returns", score.returns}};
    fmt::print("{}", json_line(report));
    return;
  }
  const auto [worst, best] = std::ranges::minmax(score.returns);
  fmt::print(
      "{}: {}\n\n"
      "Return   {:.5g}, the greedy mean of {}\n"
      "Spread   from {:.5g} to {:.5g}, with a standard deviation of {:.3g}\n"
      "Policy   {}\n",
      printable(world.name), in_words(world.spaces), score.mean,
      counted(flags.episodes, "fresh episode", "fresh episodes"), worst, best, deviation_of(score),
      learnt.hash());
}

}  // namespace

command eval_command() {
  const auto flags = std::make_shared<eval_flags>();
  return {.name = "eval",
          .purpose = "Score a saved policy",
          .example = "lockstep rl eval pendulum --episodes 1000",
          .flags = {text_flag("DIR", "", flags->place,
                              "A folder that training saved to, or a .safetensors file"),
                    count_flag("--episodes", flags->episodes, 1, most_episodes,
                               fmt::format("Episodes to play (default {})", flags->episodes)),
                    text_flag("--env", "ENV", flags->environment,
                              "Play this environment (default: the one trained on)")},
          .run = [flags](const shared_flags& shared) { run_eval(shared, *flags); }};
}

}  // namespace lockstep::cli
