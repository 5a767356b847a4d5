#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "environment_choice.hpp"
#include "settings.hpp"
#include "terminal.hpp"

namespace lockstep::cli {
namespace {

using json = nlohmann::ordered_json;

void list_as_json() {
  json worlds = json::array();
  for (const rl::environment& world : rl::built_in_environments()) {
    worlds.push_back({{"name", world.name},
                      {"observations", world.spaces.observations},
                      {"choices", world.spaces.choices},
                      {"low", world.spaces.low},
                      {"high", world.spaces.high},
                      {"defaults", settings_json(rl::tuned_options(world.name))}});
  }
  const json all{{"environments", worlds}, {"defaults", settings_json(rl::ppo_options())}};
  fmt::print("{}", json_line(all));
}

void list_as_text() {
  std::vector<std::pair<std::string, rl::ppo_options>> columns;
  for (const rl::environment& world : rl::built_in_environments()) {
    fmt::print("{:<26}{}\n", world.name, in_words(world.spaces));
    // Eight letters tell them apart, and let the table fit in 80 columns.
    columns.emplace_back(world.name.substr(0, std::min<std::size_t>(world.name.find('-'), 8)),
                         rl::tuned_options(world.name));
  }
  columns.emplace_back("Your own", rl::ppo_options());

  fmt::print("\n{:<24}", "Defaults");
  for (const auto& [heading, options] : columns) fmt::print(" {:>10}", heading);
  for (const setting& each : all_settings()) {
    fmt::print("\n--{:<22}", each.name);
    for (const auto& [heading, options] : columns) fmt::print(" {:>10}", each.word(options));
  }
  fmt::print("\n");
}

}  // namespace

command list_command() {
  return {.name = "list",
          .purpose = "List the built-in environments and their default settings",
          .example = "lockstep rl list --json",
          .run = [](const shared_flags& shared) { shared.json ? list_as_json() : list_as_text(); }};
}

}  // namespace lockstep::cli
