#include "ppo/roster.hpp"

#include <string>
#include <utility>

#include <lockstep/error.hpp>

#include "random_stream.hpp"

namespace lockstep::rl::detail {
namespace {

using kind = agent_event::kind;

void check_script(std::span<const agent_event> events, std::size_t rollout) {
  if (events.empty()) throw error("there are no events to replay");
  std::set<std::size_t> present;
  for (std::size_t at = 0; at < events.size(); ++at) {
    const agent_event& event = events[at];
    const auto refuse = [&](const std::string& why) {
      throw error("event " + std::to_string(at + 1) + ", of agent " + std::to_string(event.agent) +
                  " in update " + std::to_string(event.update) + ", cannot be replayed: " + why);
    };
    if (at > 0 && event.update < events[at - 1].update) refuse("it is out of order");
    if (event.what == kind::stopped) continue;
    if (event.what == kind::joined) {
      if (!present.insert(event.agent).second) refuse("the agent has joined already");
      if (present.size() > roster::most_agents) refuse("there are too many agents");
    } else if (!present.contains(event.agent)) {
      refuse("the agent is not there");
    } else if (event.what != kind::cut_short) {
      present.erase(event.agent);
    } else if (event.steps >= rollout) {
      refuse("a rollout has only " + std::to_string(rollout) + " steps");
    }
  }
}

}  // namespace

roster::roster(const ppo_options& options, spawn_on usual)
    : options_(options), usual_(usual), next_id_(options.agents) {
  for (std::size_t agent = 0; agent < options.agents; ++agent) joiners_.emplace(agent, usual);
}

void roster::replay(std::vector<agent_event> events) {
  check_script(events, options_.rollout);
  script_ = std::move(events);
}

std::size_t roster::ask_to_join(std::optional<spawn_on> where) {
  const std::lock_guard lock(mutex_);
  joiners_.emplace(next_id_, where.value_or(usual_));
  return next_id_++;
}

void roster::ask_to_leave(std::size_t agent) {
  const std::lock_guard lock(mutex_);
  if (agent >= next_id_) {
    throw error("there is no agent " + std::to_string(agent) + "; the last is " +
                std::to_string(next_id_ - 1));
  }
  if (joiners_.erase(agent) == 0) leavers_.insert(agent);
}

void roster::enact(agent_event event, std::optional<spawn_on> where) {
  if (event.what == kind::joined) {
    present_.emplace(event.agent, place{where.value_or(usual_), options_.rollout});
    if (event.update > 0) ++joins_;
  } else if (event.what == kind::cut_short) {
    present_.at(event.agent).steps = event.steps;
  } else if (event.what != kind::stopped) {
    present_.erase(event.agent);
    ++leaves_;
  }
  log_.push_back(std::move(event));
}

bool roster::plan(std::uint64_t update, bool is_asked_to_stop) {
  for (auto& [agent, own] : present_) own.steps = options_.rollout;
  if (is_asked_to_stop) {
    enact({update, kind::stopped});
  } else if (script_) {
    while (replayed_ < script_->size() && (*script_)[replayed_].update == update) {
      enact((*script_)[replayed_++]);
    }
  } else {
    grant_requests(update);
    if (update > 0 && options_.churn > 0) churn(update);
  }
  return log_.empty() || log_.back().what != kind::stopped;
}

void roster::grant_requests(std::uint64_t update) {
  const std::lock_guard lock(mutex_);
  for (const std::size_t agent : std::exchange(leavers_, {})) {
    resting_.erase(agent);
    if (present_.contains(agent)) enact({update, kind::left, agent});
  }
  // Those who do not fit wait for a place.
  while (!joiners_.empty() && present_.size() + resting_.size() < most_agents) {
    const auto joiner = joiners_.extract(joiners_.begin());
    enact({update, kind::joined, joiner.key()}, joiner.mapped());
  }
}

// It never sends the last agent away, and brings one back if the others have gone for good.
void roster::churn(std::uint64_t update) {
  random_stream random(options_.seed, purpose::churn, update);
  for (std::size_t agent = 0; agent < options_.agents; ++agent) {
    if (random.uniform() >= options_.churn && !present_.empty()) continue;
    if (resting_.erase(agent) != 0) {
      enact({update, kind::joined, agent});
    } else if (present_.size() > 1 && present_.contains(agent)) {
      resting_.insert(agent);
      enact({update, kind::left, agent});
    }
  }
}

bool roster::has_reserves(std::uint64_t update) const {
  if (script_) return replayed_ < script_->size() && (*script_)[replayed_].update == update + 1;
  const std::lock_guard lock(mutex_);
  return !resting_.empty() || !joiners_.empty();
}

void roster::note(agent_event event) {
  if (is_following_) return;
  if (!script_) return enact(std::move(event));
  if (event.what != kind::failed) return;
  throw error("agent " + std::to_string(event.agent) + " failed in update " +
              std::to_string(event.update) +
              ", which it did not in the logged run: " + event.reason);
}

}  // namespace lockstep::rl::detail
