#include "train_report.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "figures.hpp"
#include "settings.hpp"
#include "terminal.hpp"

namespace lockstep::cli {
namespace {

using json = nlohmann::ordered_json;

double steps_per_second(const rl::progress& run) {
  return run.seconds > 0 ? static_cast<double>(run.env_steps) / run.seconds : 0;
}

std::size_t count_of(const agent_log& log, rl::agent_event::kind what) {
  return static_cast<std::size_t>(std::ranges::count(log.events, what, &rl::agent_event::what));
}

}  // namespace

bool train_report::was_stopped() const { return count_of(log, rl::agent_event::kind::stopped) > 0; }

std::string train_report::progress_line() const {
  const auto& points = curve.points();
  return fmt::format(
      "{} of {} steps, {} a second, {}{}", abbreviated(curve.steps()),
      abbreviated(static_cast<double>(log.options.steps)), abbreviated(steps_per_second(last)),
      counted(last.agents, "agent", "agents"),
      points.empty() ? "" : fmt::format(", return {:.5g}", points.back().mean_return));
}

std::string train_report::text() const {
  std::string lines =
      fmt::format("{}: {} with {} each, on {}\n\n", printable(log.environment),
                  counted(log.options.agents, "agent", "agents"),
                  counted(log.options.envs, "environment", "environments"), force.text());
  if (!curve.points().empty()) lines += as_text(curve) + "\n";
  const auto add = [&](std::string_view label, const std::string& fact) {
    lines += fmt::format("{:<9}{}\n", label, fact);
  };

  add(was_stopped() ? "Stopped" : "Trained",
      fmt::format("{} and {} in {}, at {} steps a second", counted(last.env_steps, "step", "steps"),
                  counted(last.updates, "update", "updates"), short_seconds(last.seconds),
                  abbreviated(steps_per_second(last))));
  const std::size_t cut_short = count_of(log, rl::agent_event::kind::cut_short);
  if (last.joins + last.leaves + cut_short > 0) {
    add("Agents", fmt::format("{}, {}, {} cut short", counted(last.joins, "join", "joins"),
                              counted(last.leaves, "leave", "leaves"),
                              counted(cut_short, "rollout", "rollouts")));
  }
  if (const auto& target = log.options.target_return) {
    add("Target", fmt::format("{}, {}reached", *target, last.has_reached_target ? "" : "not "));
  }
  add("Return", fmt::format("{:.5g}, the greedy mean of {} fresh episodes", score.mean,
                            score.returns.size()));
  add("Policy", log.policy_hash + (!logged_hash    ? ""
                                   : is_faithful() ? ", which matches the log"
                                                   : ", which does not match the log"));
  if (saved_in) add("Saved", "in " + *saved_in);
  return lines;
}

std::string train_report::json_text() const {
  const json all{
      {"environment", log.environment},
      {"env_steps", last.env_steps},
      {"updates", last.updates},
      {"train_seconds", last.seconds},
      {"steps_per_second", steps_per_second(last)},
      {"eval_return", score.mean},
      {"policy_hash", log.policy_hash},
      {"joins", last.joins},
      {"leaves", last.leaves},
      {"failures", count_of(log, rl::agent_event::kind::failed)},
      {"cut_short", count_of(log, rl::agent_event::kind::cut_short)},
      {"reached_target", log.options.target_return ? json(last.has_reached_target) : json()},
      {"stopped", was_stopped()},
      {"replay_matches", logged_hash ? json(is_faithful()) : json()},
      {"workers", force.workers},
      {"processes", force.processes},
      {"settings", settings_json(log.options)}};
  return json_line(all);
}

}  // namespace lockstep::cli
