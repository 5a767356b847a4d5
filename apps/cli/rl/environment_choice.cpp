#include "environment_choice.hpp"

#include <algorithm>
#include <filesystem>
#include <vector>

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shared_flags.hpp"
#include "spelling.hpp"
#include "terminal.hpp"

namespace lockstep::cli {
namespace {

bool names_a_file(const std::string& name) {
  return name.find('/') != std::string::npos || name.ends_with(".so");
}

std::string advice_for(const std::string& typed) {
  std::error_code missing;
  if (std::filesystem::is_regular_file(typed, missing)) {
    if (typed.ends_with(".c")) return "compile it first, with cc -shared -fPIC FILE.c -o FILE.so";
    return fmt::format("for the file, write ./{}", typed);
  }
  std::vector<std::string> names;
  for (const rl::environment& world : rl::built_in_environments()) names.push_back(world.name);
  if (const auto meant = likely_meant(typed, names)) return fmt::format("did you mean {}?", *meant);
  return fmt::format("choose {} or the path of a shared object", fmt::join(names, ", "));
}

std::string stamp_of(const struct stat& file) {
  return fmt::format("{}:{}:{}.{:09}", file.st_dev, file.st_ino, file.st_ctim.tv_sec,
                     file.st_ctim.tv_nsec);
}

}  // namespace

bool is_built_in(const std::string& name) {
  return std::ranges::count(rl::built_in_environments(), name, &rl::environment::name) > 0;
}

rl::environment choose_environment(const std::string& name) {
  if (names_a_file(name) || is_built_in(name)) return rl::find_environment(name);
  throw usage_error(fmt::format("there is no environment named '{}'; {}", name, advice_for(name)));
}

std::optional<shared_object> shared_object::named(const std::string& name) {
  struct stat file = {};
  if (!names_a_file(name) || stat(name.c_str(), &file) != 0) return std::nullopt;
  return shared_object{std::filesystem::canonical(name), stamp_of(file)};
}

bool shared_object::is_trusted() const {
  struct stat file = {};
  return path.starts_with('/') && stat(path.c_str(), &file) == 0 && stamp_of(file) == stamp &&
         (file.st_uid == geteuid() || file.st_uid == 0);
}

std::string in_words(const rl::spaces& shape) {
  std::string actions = counted(shape.choices, "choice", "choices");
  if (shape.has_masks) actions += " with masks";
  if (!shape.is_discrete()) {
    actions = fmt::format("{} from {} to {}", counted(shape.low.size(), "action", "actions"),
                          fmt::join(shape.low, ","), fmt::join(shape.high, ","));
  }
  return fmt::format(
      "{} and {}{}", counted(shape.observations, "observation", "observations"), actions,
      shape.entities == 1 ? "" : fmt::format(", for each of {} entities", shape.entities));
}

}  // namespace lockstep::cli
