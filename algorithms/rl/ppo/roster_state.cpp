// The roster in a snapshot, and between processes.

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <string>
#include <utility>

#include "ppo/roster.hpp"

namespace lockstep::rl::detail {
namespace {

void put_events(state_writer& out, std::span<const agent_event> events) {
  out.put(events.size());
  for (const agent_event& event : events) {
    out.put(event.update);
    out.put(event.what);
    out.put(event.agent);
    out.put(event.steps);
    out.put(event.reason);
  }
}

std::vector<agent_event> get_events(state_reader& in) {
  std::vector<agent_event> events;
  for (auto count = in.get<std::size_t>(); count > 0; --count) {
    agent_event& event = events.emplace_back();
    in.get(event.update);
    in.get(event.what);
    in.get(event.agent);
    in.get(event.steps);
    in.get(event.reason);
  }
  return events;
}

}  // namespace

// A resumed run may have another usual place for its agents, so only the exceptions are noted.
void roster::save(state_writer& out) const {
  const auto put_agent = [&](std::size_t agent, spawn_on where) {
    out.put(agent);
    out.put(static_cast<std::uint8_t>(where == spawn_on::thread && where != usual_));
  };
  const std::lock_guard lock(mutex_);
  out.put(present_.size());
  for (const auto& [agent, own] : present_) put_agent(agent, own.where);
  out.put(joiners_.size());
  for (const auto& [agent, where] : joiners_) put_agent(agent, where);
  for (const auto* ids : {&resting_, &leavers_}) out.put(std::vector(ids->begin(), ids->end()));
  for (const std::size_t count : {joins_, leaves_, replayed_, next_id_}) out.put(count);
  put_events(out, log_);
}

void roster::load(state_reader& in) {
  const auto get_agents = [&] {
    std::map<std::size_t, spawn_on> agents;
    for (auto count = in.get<std::size_t>(); count > 0; --count) {
      const auto agent = in.get<std::size_t>();
      agents[agent] = in.get<std::uint8_t>() != 0 ? spawn_on::thread : usual_;
    }
    return agents;
  };
  const std::lock_guard lock(mutex_);
  present_.clear();
  for (const auto& [agent, where] : get_agents()) present_[agent] = {where, options_.rollout};
  joiners_ = get_agents();
  for (auto* ids : {&resting_, &leavers_}) {
    const auto saved = in.get<std::vector<std::size_t>>();
    *ids = std::set(saved.begin(), saved.end());
  }
  for (std::size_t* count : {&joins_, &leaves_, &replayed_, &next_id_}) in.get(*count);
  log_ = get_events(in);
  for (const agent_event& event : log_) {
    if (event.what >= agent_event::kind::stopped) in.refuse("has an event of an unknown kind");
  }
}

void roster::save_script(state_writer& out) const {
  if (script_) put_events(out, *script_);
}

void roster::pool_requests(peers& others) {
  const auto write = [&](state_writer& out) {
    const std::lock_guard lock(mutex_);
    if (others.is_first() || (joiners_.empty() && leavers_.empty())) return;
    out.put(joiners_.size());
    for (const auto& [agent, where] : std::exchange(joiners_, {})) {
      out.put(agent);
      out.put(where);
    }
    for (const std::size_t agent : std::exchange(leavers_, {})) out.put(agent);
  };
  const auto read = [&](state_reader& in) {
    if (!others.is_first()) return;
    const std::lock_guard lock(mutex_);
    for (auto count = in.get<std::size_t>(); count > 0; --count) {
      const auto agent = in.get<std::size_t>();
      const auto where = in.get<spawn_on>();
      if (agent < next_id_) continue;
      joiners_.emplace(agent, where);
      next_id_ = agent + 1;
    }
    while (!in.is_at_end()) {
      const auto agent = in.get<std::size_t>();
      if (joiners_.erase(agent) == 0) leavers_.insert(agent);
    }
  };
  others.swap(write, read);
}

void roster::publish(peers& others, bool is_afresh) {
  if (is_afresh) published_ = 0;
  const auto write = [&](state_writer& out) {
    out.put(present_.size());
    for (const auto& [agent, own] : present_) {
      out.put(agent);
      out.put(own.where);
      out.put(own.steps);
    }
    put_events(out, std::span(log_).subspan(published_));
    const std::lock_guard lock(mutex_);
    for (const std::size_t count : {joins_, leaves_, next_id_}) out.put(count);
  };
  const auto read = [&](state_reader& in) {
    is_following_ = true;
    present_.clear();
    for (auto count = in.get<std::size_t>(); count > 0; --count) {
      place& own = present_[in.get<std::size_t>()];
      in.get(own.where);
      in.get(own.steps);
    }
    log_.resize(published_);
    std::ranges::move(get_events(in), std::back_inserter(log_));
    in.get(joins_);
    in.get(leaves_);
    const std::lock_guard lock(mutex_);
    if (is_afresh) {
      joiners_.clear();
      leavers_.clear();
    }
    next_id_ = std::max(in.get<std::size_t>(), is_afresh ? 0 : next_id_);
  };
  others.announce(write, read);
  published_ = log_.size();
}

}  // namespace lockstep::rl::detail
