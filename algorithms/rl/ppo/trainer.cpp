// The updates of a training run. Every worker is a rank that hosts agents, the first few also
// learn, and rank 0 keeps the books in between.
//
// Among processes, each one's first rank keeps the same books. They differ only in the roster and
// the clock, where process 0's count.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <optional>
#include <string>
#include <utility>

#include <lockstep/process_group.hpp>
#include <lockstep/rl/trainer.hpp>

#include "os/limits.hpp"
#include "ppo/crew.hpp"
#include "ppo/dependencies.hpp"
#include "ppo/learner.hpp"
#include "ppo/roster.hpp"
#include "ppo/target_trial.hpp"

namespace lockstep::rl {
namespace {

// The least that the networks take. There is a gradient for each shard, and the parameters, their
// snapshot and Adam's moments. Each agent has every layer's outputs for its rows, and the weights
// between hidden layers transposed.
double network_bytes(const ppo_options& options, const spaces& task) {
  double first_weights = 0;
  double inner_weights = 0;
  double widths = 0;
  for (std::size_t layer = 0; layer < options.hidden.size(); ++layer) {
    const std::size_t inputs = layer == 0 ? task.observations : options.hidden[layer - 1];
    (layer == 0 ? first_weights : inner_weights) +=
        static_cast<double>(inputs * options.hidden[layer]);
    widths += static_cast<double>(options.hidden[layer]);
  }
  const auto copies = static_cast<double>(detail::learner::shards_for(options, task) + 4);
  const auto rows = static_cast<double>(options.envs * task.entities);
  const double of_agent = 2 * inner_weights + rows * widths;
  return sizeof(float) * (2 * copies * (first_weights + inner_weights) +
                          static_cast<double>(options.agents) * of_agent);
}

std::string in_gibibytes(double bytes) {
  return std::to_string(static_cast<std::uint64_t>(bytes / 0x1p30)) + " GiB";
}

// An allocation that is too large may well succeed, and the process be killed once it is filled.
ppo_options checked(const ppo_options& options, const environment& world) {
  rl::check(options);
  rl::check(world.spaces);
  if (!world.make) throw error("the environment " + world.name + " has no `make`");

  const double samples = static_cast<double>(options.agents * options.envs * options.rollout) *
                         static_cast<double>(world.spaces.entities);
  const double bytes =
      samples * static_cast<double>(detail::collector::bytes_per_sample(world.spaces) +
                                    options.epochs * sizeof(void*));
  const auto memory = static_cast<double>(support::usable_memory());
  if (samples >= 0x1p31 || bytes > memory) {
    throw error("one update's samples would take " + in_gibibytes(bytes) +
                ", which is too much; lower agents, envs or rollout");
  }
  if (const double all = bytes + network_bytes(options, world.spaces); all > memory) {
    throw error("the networks and samples would take " + in_gibibytes(all) +
                ", which is too much; lower hidden, agents or envs");
  }
  return options;
}

}  // namespace

struct trainer::state {
  using listener = std::function<void(const progress&)>;

  state(runtime& workers, environment chosen, const ppo_options& settings)
      : rt(workers),
        world(std::move(chosen)),
        options(checked(settings, world)),
        model(world.spaces, options),
        teacher(model, options),
        agents(options, world.blocks ? spawn_on::thread : spawn_on::fiber) {
    snapshot.environment = world.name;
    model.copy_to(snapshot);
  }

  void register_with(recovery& guard) {
    if (!world.can_save && (!guard.options().folder.empty() || guard.options().retries > 0)) {
      throw error("the environment " + world.name +
                  " cannot be saved, so it cannot have checkpoints or retries; give it `save` and "
                  "`restore`");
    }
    if (has_begun.exchange(true)) throw error("a trainer trains only once; make a new one");
    if (const process_group* const across = guard.options().across) {
      place.process = across->id();
      place.processes = across->size();
    }
    teacher.share_with(place.process, place.processes);

    detail::name_dependencies(guard, world, options);
    if (agents.is_replaying()) {
      state_writer script;
      agents.save_script(script);
      guard.depends_on("the replayed log", script.bytes());
    }
    const auto keep_part = [&](const char* name, auto& part) {
      guard.keep(
          name, [&part](state_writer& out) { part.save(out); },
          [&part](state_reader& in) { part.load(in); });
    };
    keep_part("model", model);
    keep_part("optimiser", teacher);
    if (place.process == 0) keep_part("roster", agents);
    keep_part("agents", saved);
    if (place.process == 0) detail::keep_progress(guard, now);
    guard.keep("next trial", next_trial);
  }

  // From the start, a checkpoint or a snapshot, until the end or a failure.
  void attempt(recovery& guard, const listener& on_update, const std::stop_token& stop) {
    model.copy_to(snapshot);
    trial.forget_failures();
    is_stopping = now.updates == 0 && stop.stop_requested();
    start = std::chrono::steady_clock::now();
    detail::crew team(world, options, model, rt.layout(), place, std::exchange(saved, {}));
    // A user's simulator expects a thread's usual stack. Only the pages that it reaches take
    // memory.
    rt.run([&](rank& self) { take_part(self, team, guard, on_update, stop); },
           {.stack_size = std::size_t{8} << 20,
            .probe = team.probe(),
            .across = guard.options().across});
  }

  void take_part(rank& self, detail::crew& team, recovery& guard, const listener& on_update,
                 const std::stop_token& stop) {
    std::optional<group> own_process;
    if (place.processes > 1) own_process = self.split(static_cast<std::int64_t>(place.process));
    group& home = own_process ? *own_process : self;
    const bool leads = home.id() == 0;
    const bool learns = leads || home.id() < teacher.jobs().size();
    group learners = home.split(learns ? 0 : 1);
    group speakers = self.split(leads ? 0 : 1);
    detail::peers others(speakers);
    detail::peers* const line = leads ? &others : nullptr;
    std::optional<detail::learner::desk> desk;
    if (leads) catch_up(others, guard);

    while (true) {
      const bool goes_on = home.broadcast(leads && begin_update(team, others), 0);
      team.host(self, home.id(), line);
      if (!goes_on) return;
      if (leads) pool(team.take_stock(agents, others), others);
      const bool is_time_to_try = home.broadcast(leads && is_trial_due(), 0);
      if (learns) teacher.run(learners, speakers, desk);
      if (leads) end_update(others);
      const bool has_passed = is_time_to_try && trial.is_passed(self, line, snapshot, now.updates);
      if (leads) report(has_passed, on_update);
      if (leads && stop.stop_requested()) guard.request_stop();
      if (leads) agents.pool_requests(others);

      if (leads && guard.is_due(speakers)) team.ask_to_save();
      if (home.broadcast(leads && guard.is_due(speakers), 0)) {
        team.host(self, home.id(), line);
        if (leads) saved = team.take_saved(others);
      }
      if (leads) is_stopping = !guard.cut(speakers);
    }
  }

  // What only process 0 has in its snapshot. Any other snapshot overrules earlier requests.
  void catch_up(detail::peers& others, const recovery& guard) {
    if (!std::exchange(has_attempted, true) && guard.step() == 0) agents.pool_requests(others);
    agents.publish(others, /*is_afresh=*/true);
    now = others.speakers().broadcast(now, 0);
    earlier_seconds = now.seconds;
  }

  bool begin_update(detail::crew& team, detail::peers& others) {
    bool goes_on = now.env_steps < options.steps && !now.has_reached_target;
    if (goes_on && others.is_first()) {
      goes_on = agents.plan(now.updates, is_stopping);
      if (goes_on) require_agents();
    }
    agents.publish(others);
    if (!others.is_alone()) goes_on = others.speakers().broadcast(goes_on, 0);
    goes_on ? team.assign(agents, now.updates) : team.dismiss_all();
    return goes_on;
  }

  void require_agents() const {
    if (!agents.present().empty() || agents.has_reserves(now.updates)) return;
    std::string message = "no agent is left in update " + std::to_string(now.updates);
    if (const auto log = agents.events();
        !log.empty() && log.back().what == agent_event::kind::failed) {
      message += "; agent " + std::to_string(log.back().agent) + " failed: " + log.back().reason;
    }
    throw error(message);
  }

  void pool(std::span<const detail::experience* const> brought, detail::peers& others) {
    agents.publish(others);
    if (others.is_first()) require_agents();
    results = brought;
    rollouts.clear();
    for (const detail::experience* each : results) rollouts.push_back(each->samples);
    const double done = static_cast<double>(now.env_steps) / static_cast<double>(options.steps);
    now.learning_rate = options.learning_rate * (options.anneal ? 1 - done : 1);
    now.samples = teacher.prepare(rollouts, now.updates, now.learning_rate);
    for (const detail::experience* each : results) now.env_steps += each->steps * options.envs;
  }

  void end_update(detail::peers& others) {
    double total_return = 0;
    now.episodes = 0;
    for (const detail::experience* each : results) {
      model.observations.merge(each->observations);
      model.returns.merge(each->returns);
      now.episodes += each->episodes;
      total_return += each->total_return;
    }
    model.copy_to(snapshot);

    ++now.updates;
    now.agents = results.size();
    now.episode_return.reset();
    if (now.episodes > 0) now.episode_return = total_return / static_cast<double>(now.episodes);
    const detail::loss_totals losses = teacher.mean_losses(others);
    now.policy_loss = losses.policy;
    now.value_loss = losses.value;
    now.entropy = losses.entropy;
    now.kl_divergence = losses.kl_divergence;
    now.clipped_share = losses.clipped;
  }

  // After each tenth more steps: trials stay few on a long run, and it overshoots by little.
  bool is_trial_due() {
    if (!options.target_return || now.env_steps < std::min(next_trial, options.steps)) return false;
    next_trial = now.env_steps + now.env_steps / 10;
    return true;
  }

  // A failed trial ends the training, but the update before it was whole.
  void report(bool has_reached_target, const listener& on_update) {
    now.has_reached_target = has_reached_target;
    now.seconds = earlier_seconds +
                  std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    now.joins = agents.joins();
    now.leaves = agents.leaves();
    if (on_update) on_update(now);
    trial.throw_any_failure();
  }

  runtime& rt;
  const environment world;
  const ppo_options options;
  detail::actor_critic model;
  detail::learner teacher;
  detail::roster agents;
  detail::saved_agents saved;
  rl::policy snapshot;

  std::atomic<bool> has_begun = false;
  bool has_attempted = false;
  detail::crew_place place;
  std::chrono::steady_clock::time_point start;
  double earlier_seconds = 0;
  bool is_stopping = false;
  progress now;
  std::span<const detail::experience* const> results;
  std::vector<std::span<const float>> rollouts;
  std::uint64_t next_trial = 0;
  detail::target_trial trial{world, options};
};

trainer::trainer(runtime& rt, environment world, const ppo_options& options)
    : state_(std::make_unique<state>(rt, std::move(world), options)) {}

trainer::~trainer() = default;

void trainer::replay(std::vector<agent_event> events) {
  if (state_->has_begun) throw error("a replay must be set up before training begins");
  state_->agents.replay(std::move(events));
}

progress trainer::train(const std::function<void(const progress&)>& on_update,
                        const std::stop_token& stop) {
  recovery idle(state_->rt, {});
  return train(idle, on_update, stop);
}

progress trainer::train(recovery& guard, const std::function<void(const progress&)>& on_update,
                        const std::stop_token& stop) {
  state& own = *state_;
  guard.together([&] { own.register_with(guard); });
  guard.start();
  while (true) {
    try {
      own.attempt(guard, on_update, stop);
      guard.finish();
      return own.now;
    } catch (...) {
      guard.roll_back();
    }
  }
}

std::size_t trainer::join(std::optional<spawn_on> where) {
  return state_->agents.ask_to_join(where);
}
void trainer::leave(std::size_t agent) { state_->agents.ask_to_leave(agent); }

const policy& trainer::policy() const noexcept { return state_->snapshot; }
std::span<const agent_event> trainer::events() const noexcept { return state_->agents.events(); }

}  // namespace lockstep::rl
