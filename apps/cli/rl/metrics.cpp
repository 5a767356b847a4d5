#include "metrics.hpp"

#include <cstdint>
#include <iterator>
#include <optional>

#include <fmt/format.h>

namespace lockstep::cli {
namespace {

/// Users' sheets refer to these by name and by place, so a new column goes at the end. It also
/// makes a new version of what a checkpoint holds.
void for_each_column(auto& update, const auto& visit) {
  visit("updates", update.updates);
  visit("env_steps", update.env_steps);
  visit("seconds", update.seconds);
  visit("agents", update.agents);
  visit("joins", update.joins);
  visit("leaves", update.leaves);
  visit("samples", update.samples);
  visit("episodes", update.episodes);
  visit("episode_return", update.episode_return);
  visit("policy_loss", update.policy_loss);
  visit("value_loss", update.value_loss);
  visit("entropy", update.entropy);
  visit("kl_divergence", update.kl_divergence);
  visit("clipped_share", update.clipped_share);
  visit("learning_rate", update.learning_rate);
}
constexpr int metrics_version = 1;

void append_figure(std::string& text, std::uint64_t count) {
  text += fmt::format_int(count).c_str();
}
void append_figure(std::string& text, double number) {
  fmt::format_to(std::back_inserter(text), "{:.8g}", number);
}
void append_figure(std::string& text, const std::optional<double>& number) {
  if (number) append_figure(text, *number);
}

void put_figure(state_writer& out, const auto& figure) { out.put(figure); }
void put_figure(state_writer& out, const std::optional<double>& number) {
  out.put(std::uint8_t{number.has_value()});
  if (number) out.put(*number);
}

void get_figure(state_reader& in, auto& figure) { in.get(figure); }
void get_figure(state_reader& in, std::optional<double>& number) {
  if (in.get<std::uint8_t>() != 0) number = in.get<double>();
}

}  // namespace

std::string metrics_header() {
  std::string text;
  const rl::progress any;
  for_each_column(any, [&](const char* name, const auto&) { text.append(name) += ','; });
  text.back() = '\n';
  return text;
}

void append_metrics(std::string& text, const rl::progress& update) {
  for_each_column(update, [&](const char*, const auto& figure) {
    append_figure(text, figure);
    text += ',';
  });
  text.back() = '\n';
}

void keep_metrics(recovery& guard, std::vector<rl::progress>& history) {
  const auto save = [&history](state_writer& out) {
    out.put(metrics_version);
    for (const rl::progress& update : history) {
      for_each_column(update, [&](const char*, const auto& figure) { put_figure(out, figure); });
    }
  };
  const auto load = [&history](state_reader& in) {
    if (in.get<int>() != metrics_version) in.refuse("are of a later version");
    history.clear();
    while (!in.is_at_end()) {
      for_each_column(history.emplace_back(),
                      [&](const char*, auto& figure) { get_figure(in, figure); });
    }
  };
  guard.keep("metrics", save, load);
}

}  // namespace lockstep::cli
