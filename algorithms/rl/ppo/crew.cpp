#include "ppo/crew.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <optional>
#include <utility>

#include <lockstep/spawn.hpp>

#include "ppo/bad_number.hpp"

namespace lockstep::rl::detail {
namespace {

using steady = std::chrono::steady_clock;

// A fiber's turn. Short beside a rollout, so that a slow agent gets no more than its share of the
// worker, and long beside the cache misses of a switch.
constexpr auto time_slice = std::chrono::microseconds(40);

}  // namespace

void saved_agents::save(state_writer& out) const {
  out.put(by_id.size());
  for (const auto& [agent, bytes] : by_id) {
    out.put(agent);
    out.put(bytes);
  }
}

void saved_agents::load(state_reader& in) {
  by_id.clear();
  for (auto count = in.get<std::size_t>(); count > 0; --count) in.get(by_id[in.get<std::size_t>()]);
}

crew::crew(const environment& world, const ppo_options& options, const actor_critic& model,
           const layout& workers, const crew_place& place, saved_agents saved)
    : world_(world),
      options_(options),
      model_(model),
      place_(place),
      meetings_({.layout = workers, .stall = {.timeout = std::chrono::seconds(0)}}),
      resumed_(std::move(saved)),
      agents_of_process_(place.processes),
      fibers_of_host_(workers.workers()) {
  for (std::size_t host = 0; host < workers.workers(); ++host) {
    hosts_.push_back(meetings_.join("worker " + std::to_string(host)));
  }
}

void crew::assign(const roster& agents, std::uint64_t update) {
  update_ = update;
  is_saving_ = false;
  std::erase_if(seats_, [&](const auto& entry) {
    seat& own = *entry.second;
    own.is_dismissed = !agents.present().contains(own.agent);
    if (!own.is_dismissed) return false;
    --agents_of_process_[own.process];
    if (is_here(own) && own.orders.where == spawn_on::fiber) --fibers_of_host_[own.host];
    return true;
  });

  newcomers_.clear();
  for (const auto& [agent, orders] : agents.present()) {
    if (const auto found = seats_.find(agent); found != seats_.end()) {
      found->second->orders.steps = orders.steps;
    } else {
      seat_newcomer(agent, orders);
    }
  }
  resumed_.by_id.clear();

  // The margin keeps a share such as 0.7 of 10 from rounding up to 8.
  const double needed = std::ceil(options_.quorum * static_cast<double>(seats_.size()) - 1e-9);
  quorum_ = std::max<std::ptrdiff_t>(1, static_cast<std::ptrdiff_t>(needed));
  short_of_quorum_ = quorum_;
  has_quorum_ = !agents.is_replaying() && needed < static_cast<double>(seats_.size());
}

void crew::seat_newcomer(std::size_t agent, const roster::place& orders) {
  const auto least_of = [](const std::vector<std::size_t>& loads) {
    return static_cast<std::size_t>(std::ranges::min_element(loads) - loads.begin());
  };
  const auto own = std::make_shared<seat>(
      seat{agent, least_of(agents_of_process_), least_of(fibers_of_host_), orders});
  seats_.emplace(agent, own);
  ++agents_of_process_[own->process];
  if (!is_here(*own)) return;
  if (orders.where == spawn_on::fiber) ++fibers_of_host_[own->host];
  if (auto kept = resumed_.by_id.extract(agent)) own->saved = std::move(kept.mapped());
  newcomers_.push_back(own);
}

void crew::dismiss_all() noexcept {
  has_quorum_ = false;
  for (const auto& [agent, own] : seats_) own->is_dismissed = true;
  seats_.clear();
  newcomers_.clear();
}

void crew::host(rank& self, std::size_t index, peers* others) {
  for (const std::shared_ptr<seat>& own : newcomers_) {
    if (own->host != index) continue;
    spawn(
        self, meetings_.join("agent " + std::to_string(own->agent)),
        [this, own](dynamic_barrier::member& member) { live(*own, member); }, own->orders.where);
  }
  dynamic_barrier::member& own = hosts_[index];
  own.arrive_and_wait();
  if (others == nullptr || !is_watching_quorum()) return void(own.arrive_and_wait());
  own.arrive();
  watch_quorum(own, *others);
  own.wait();
}

// The instances are made and destroyed here, so each stays on one thread.
void crew::live(seat& own, dynamic_barrier::member& member) {
  pulses::pulse life(pulses_, own.agent);
  std::optional<collector> work;
  for (member.arrive_and_wait(); !own.is_dismissed; member.arrive_and_wait()) {
    life.beat();
    try {
      obey(work, own, member, life);
    } catch (const std::exception& thrown) {
      own.failure = thrown.what();
      own.has_met_bad_number = dynamic_cast<const bad_number*>(&thrown) != nullptr;
    } catch (...) {
      own.failure = "an exception of unknown type";
    }
    if (own.result == nullptr) --short_of_quorum_;
    life.rest();
    member.arrive_and_wait();
  }
  life.beat();  // destroying the instances may hang too
}

void crew::obey(std::optional<collector>& work, seat& own, dynamic_barrier::member& member,
                pulses::pulse& life) {
  if (is_saving_) {
    if (!work || own.result == nullptr) return;  // it has failed, and is about to be dismissed
    state_writer out;
    work->save(out);
    own.saved.assign(out.bytes().begin(), out.bytes().end());
    return;
  }
  own.result = nullptr;
  if (!work) {
    work.emplace(world_, options_, model_, own.agent, update_, own.saved);
    own.saved = std::vector<std::byte>();
  }
  roll_out(*work, own, member, life);
}

void crew::roll_out(collector& work, seat& own, dynamic_barrier::member& member,
                    pulses::pulse& life) {
  const bool shares_worker =
      own.orders.where == spawn_on::fiber &&
      (fibers_of_host_[own.host] > 1 || (own.host == 0 && is_watching_quorum()));
  steady::time_point turn_ends = steady::now() + time_slice;
  work.begin();
  for (std::size_t step = 0; step < own.orders.steps; ++step) {
    if (has_quorum_ && short_of_quorum_ <= 0) break;
    work.step();
    if (shares_worker && steady::now() >= turn_ends) {
      life.rest();
      // A step that took several turns' time sits out as many, or a slow agent would keep pace at
      // the others' cost. Waiting for a phase that has begun only yields.
      const auto overrun = steady::now() - turn_ends;
      for (auto turns = 1 + overrun / time_slice; turns > 0; --turns) member.wait();
      turn_ends = steady::now() + time_slice;
    }
    life.beat();
  }
  --short_of_quorum_;
  const experience& brought = work.finish();
  if (place_.processes > 1) {
    own.packed.clear();
    brought.pack(own.packed);
  }
  own.result = &brought;
}

std::span<const experience* const> crew::take_stock(roster& agents, peers& others) {
  for (const auto& [agent, own] : seats_) {
    if (!own->saved.empty()) {
      throw error("agent " + std::to_string(agent) + " could not be restored: " + own->failure);
    }
    if (own->has_met_bad_number) {
      throw error(world_.name + " " + own->failure + " of agent " + std::to_string(agent) +
                  ", in update " + std::to_string(update_));
    }
  }
  if (!others.is_alone()) share_results(others);

  results_.clear();
  for (const auto& [agent, own] : seats_) {
    if (own->result == nullptr) {
      agents.note({update_, agent_event::kind::failed, agent, 0, own->failure});
      continue;
    }
    if (own->result->steps < options_.rollout) {
      agents.note({update_, agent_event::kind::cut_short, agent, own->result->steps});
    }
    results_.push_back(own->result);
  }
  return results_;
}

void crew::ask_to_save() noexcept {
  is_saving_ = true;
  has_quorum_ = false;
  newcomers_.clear();
}

}  // namespace lockstep::rl::detail
