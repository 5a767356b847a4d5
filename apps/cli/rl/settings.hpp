// One table of the fields of `ppo_options`, behind the flags, the agents' log and the JSON.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include <lockstep/rl/ppo_options.hpp>

#include "command.hpp"

namespace lockstep::cli {

struct setting {
  template <class T>
  using field_of = T rl::ppo_options::*;

  std::string_view name;  ///< Its flag, without the dashes.
  std::variant<field_of<std::uint64_t>, field_of<double>, field_of<std::optional<double>>,
               field_of<bool>, field_of<std::vector<std::size_t>>, field_of<learn::activation>>
      field;
  std::string_view help;

  /// Throws `bad_word`.
  void read(std::string_view word, rl::ppo_options& options) const;
  /// The word that reads back to the same bits.
  std::string word(const rl::ppo_options& options) const;
};

std::span<const setting> all_settings();

nlohmann::ordered_json settings_json(const rl::ppo_options& options);

/// The settings that the command line gave. They wait here until the environment, and so the
/// defaults, are known.
class given_settings {
 public:
  /// For all but the seed, which every command has.
  std::vector<flag> flags();
  void set(std::string_view name, const std::string& word) { words_[name] = word; }

  /// Throws a `usage_error` that names the flag, if the result is not valid.
  rl::ppo_options over(const rl::ppo_options& defaults) const;

  /// Throws `usage_error` unless each is as the log has it.
  void require_as_in(const rl::ppo_options& logged, const std::string& log_name) const;

 private:
  rl::ppo_options applied_to(rl::ppo_options options) const;

  std::map<std::string_view, std::string> words_;
};

}  // namespace lockstep::cli
