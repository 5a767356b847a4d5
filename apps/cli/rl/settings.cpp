#include "settings.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <lockstep/error.hpp>

namespace lockstep::cli {
namespace {

using json = nlohmann::ordered_json;
using rl::ppo_options;
using widths = std::vector<std::size_t>;

/// How a type of setting is read from a word and written as one.
template <class T>
struct spelling;

template <>
struct spelling<std::uint64_t> {
  static constexpr const char* placeholder = "N";
  static std::uint64_t read(std::string_view word) { return to_count(word); }
  static std::string write(std::uint64_t count) { return fmt::to_string(count); }
};

template <>
struct spelling<double> {
  static constexpr const char* placeholder = "X";
  static double read(std::string_view word) { return to_number(word); }
  static std::string write(double number) { return fmt::to_string(number); }
};

template <>
struct spelling<std::optional<double>> {
  static constexpr const char* placeholder = "X";
  static std::optional<double> read(std::string_view word) {
    return word == "none" ? std::nullopt : std::optional(to_number(word));
  }
  static std::string write(std::optional<double> number) {
    return number ? fmt::to_string(*number) : "none";
  }
};

template <>
struct spelling<bool> {
  static constexpr const char* placeholder = "";
  static bool read(std::string_view word) {
    return to_choice<bool>(word, {{"yes", true}, {"no", false}});
  }
  static std::string write(bool is_on) { return is_on ? "yes" : "no"; }
};

template <>
struct spelling<widths> {
  static constexpr const char* placeholder = "N,N";
  static widths read(std::string_view word) { return to_widths(word); }
  static std::string write(const widths& layers) {
    return layers.empty() ? "none" : fmt::to_string(fmt::join(layers, ","));
  }
};

template <>
struct spelling<learn::activation> {
  using enum learn::activation;
  static constexpr const char* placeholder = "WORD";
  static learn::activation read(std::string_view word) {
    return to_choice<learn::activation>(word, {{"relu", relu}, {"tanh", tanh}});
  }
  static std::string write(learn::activation kind) { return kind == relu ? "relu" : "tanh"; }
};

constexpr auto setting_table = std::to_array<setting>({
    {"seed", &ppo_options::seed, ""},
    {"steps", &ppo_options::steps, "Environment steps to train for, such as 1e6"},
    {"target-return", &ppo_options::target_return, "Stop once the greedy policy scores X"},
    {"agents", &ppo_options::agents, "Agents that collect experience"},
    {"envs", &ppo_options::envs, "Instances of the environment for each agent"},
    {"rollout", &ppo_options::rollout, "Steps of each instance in an update"},
    {"quorum", &ppo_options::quorum, "Cut rollouts short once this share of agents is done"},
    {"churn", &ppo_options::churn, "Each agent's chance to leave or rejoin at an update"},
    {"epochs", &ppo_options::epochs, "Passes over an update's samples"},
    {"batch", &ppo_options::batch, "Samples in a minibatch"},
    {"hidden", &ppo_options::hidden, "Widths of the hidden layers, or none"},
    {"activation", &ppo_options::activation, "tanh or relu"},
    {"lr", &ppo_options::learning_rate, "Adam's learning rate"},
    {"anneal", &ppo_options::anneal, "Let the rate fall to zero over the steps"},
    {"gamma", &ppo_options::gamma, "The discount"},
    {"gae-lambda", &ppo_options::gae_lambda, "The decay of the advantage estimate"},
    {"clip", &ppo_options::clip, "How far from 1 a probability ratio may gain"},
    {"value-weight", &ppo_options::value_weight, "Weight of the critic's loss"},
    {"entropy-weight", &ppo_options::entropy_weight, "Weight of the entropy bonus"},
    {"max-gradient-norm", &ppo_options::max_gradient_norm,
     "Clip the gradient to X; 0 for no limit"},
    {"normalise-observations", &ppo_options::normalise_observations,
     "Standardise what the policy sees"},
    {"normalise-rewards", &ppo_options::normalise_rewards, "Scale rewards by the returns' spread"},
    {"initial-deviation", &ppo_options::initial_deviation,
     "First standard deviation of a continuous action"},
    {"noise-correlation", &ppo_options::noise_correlation,
     "Correlation of its noise from step to step"},
});

/// Empty if they are valid.
std::string fault_in(const ppo_options& options) {
  try {
    rl::check(options);
    return "";
  } catch (const error& fault) {
    return fault.what();
  }
}

}  // namespace

void setting::read(std::string_view word, ppo_options& options) const {
  std::visit([&]<class T>(field_of<T> at) { options.*at = spelling<T>::read(word); }, field);
}

std::string setting::word(const ppo_options& options) const {
  return std::visit([&]<class T>(field_of<T> at) { return spelling<T>::write(options.*at); },
                    field);
}

std::span<const setting> all_settings() { return setting_table; }

json settings_json(const ppo_options& options) {
  json object;
  for (const setting& each : all_settings()) {
    std::string key(each.name);
    std::ranges::replace(key, '-', '_');
    object[key] = std::visit(
        [&]<class T>(setting::field_of<T> at) -> json {
          const T& value = options.*at;
          if constexpr (std::is_same_v<T, learn::activation>) {
            return spelling<T>::write(value);
          } else if constexpr (std::is_same_v<T, std::optional<double>>) {
            return value ? json(*value) : json();
          } else {
            return value;
          }
        },
        each.field);
  }
  return object;
}

std::vector<flag> given_settings::flags() {
  std::vector<flag> all;
  for (const setting& each : all_settings()) {
    if (each.name == "seed") continue;
    const std::string name = fmt::format("--{}", each.name);
    const std::string help(each.help);
    if (std::holds_alternative<setting::field_of<bool>>(each.field)) {
      const auto sets = [&](const char* word) {
        return [this, &each, word](const std::string&) { set(each.name, word); };
      };
      all.push_back({name, "", help, sets("yes"), flag::takes::nothing});
      all.push_back({fmt::format("--no-{}", each.name),
                     "",
                     "Or do not",
                     sets("no"),
                     flag::takes::nothing,
                     {name}});
      continue;
    }
    const char* const placeholder = std::visit(
        []<class T>(setting::field_of<T>) { return spelling<T>::placeholder; }, each.field);
    all.push_back({name, placeholder, help, [this, &each](const std::string& word) {
                     ppo_options trial;
                     each.read(word, trial);
                     set(each.name, each.word(trial));
                   }});
  }
  return all;
}

ppo_options given_settings::over(const ppo_options& defaults) const {
  ppo_options options = applied_to(defaults);
  const std::string fault = fault_in(options);
  if (fault.empty()) return options;

  // The library owns the rules. A flag is to blame if the complaint changes without it.
  std::string culprits;
  for (const auto& [name, word] : words_) {
    given_settings others = *this;
    others.words_.erase(name);
    if (fault_in(others.applied_to(defaults)) == fault) continue;
    culprits += fmt::format("{}--{} {}", culprits.empty() ? "" : " with ", name, word);
  }
  throw usage_error(culprits.empty() ? fault : fmt::format("{}: {}", culprits, fault));
}

void given_settings::require_as_in(const ppo_options& logged, const std::string& log_name) const {
  const ppo_options asked = applied_to(logged);
  for (const setting& each : all_settings()) {
    if (each.word(asked) == each.word(logged)) continue;
    throw usage_error(fmt::format("--{} is {} here, but {} in {}; a replay needs no settings",
                                  each.name, each.word(asked), each.word(logged), log_name));
  }
}

ppo_options given_settings::applied_to(ppo_options options) const {
  for (const setting& each : all_settings()) {
    if (words_.contains(each.name)) each.read(words_.at(each.name), options);
  }
  return options;
}

}  // namespace lockstep::cli
