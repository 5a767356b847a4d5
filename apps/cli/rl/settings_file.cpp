#include "settings_file.hpp"

#include <fstream>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <lockstep/error.hpp>
#include <lockstep/version.hpp>

#include "settings.hpp"
#include "terminal.hpp"

namespace lockstep::cli {
namespace {

using json = nlohmann::ordered_json;

constexpr int settings_version = 1;

}  // namespace

std::string settings_text(const rl::environment& world, const std::optional<shared_object>& origin,
                          const rl::ppo_options& options) {
  const json all{
      {"version", settings_version},
      {"lockstep", version()},
      {"environment", world.name},
      {"shared_object", origin ? json{{"path", origin->path}, {"stamp", origin->stamp}} : json()},
      {"own_threads", world.blocks},
      {"settings", settings_json(options)}};
  return all.dump(2, ' ', false, json::error_handler_t::replace) + "\n";
}

std::optional<shared_object> read_origin(const std::filesystem::path& file) {
  const auto refusal = [&](std::string_view cause) {
    return error(fmt::format("cannot read {}: {}; with --env it is not needed", file.string(),
                             printable(cause)));
  };
  try {
    // Unlike the ordered kind, it never copies a value, which deep nesting would make overflow.
    const auto all = nlohmann::json::parse(std::ifstream(file, std::ios::binary));
    if (const int version = all.at("version"); version != settings_version) {
      throw refusal(fmt::format("its format is version {}, and this Lockstep reads {}", version,
                                settings_version));
    }
    const auto& origin = all.at("shared_object");
    if (origin.is_null()) return std::nullopt;
    return shared_object{origin.at("path"), origin.at("stamp")};
  } catch (const json::exception& fault) {
    const std::string_view message = fault.what();
    throw refusal(message.substr(message.find(' ') + 1, 200));  // after the library's own code
  }
}

}  // namespace lockstep::cli
