// The updates of a training run. Every worker is a rank that hosts agents, the first few also
// learn, and rank 0 keeps the books in between.

#include <array>
#include <atomic>
#include <chrono>
#include <exception>
#include <optional>
#include <string>
#include <utility>

#include <unistd.h>

#include <lockstep/rl/trainer.hpp>

#include "ppo/crew.hpp"
#include "ppo/dependencies.hpp"
#include "ppo/evaluation.hpp"
#include "ppo/learner.hpp"
#include "ppo/roster.hpp"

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
  options.validate();
  world.spaces.validate();
  if (!world.make) throw error("the environment " + world.name + " has no `make`");

  const double samples = static_cast<double>(options.agents * options.envs * options.rollout) *
                         static_cast<double>(world.spaces.entities);
  const double bytes =
      samples * static_cast<double>(detail::collector::bytes_per_sample(world.spaces) +
                                    options.epochs * sizeof(void*));
  const auto memory = static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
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
    keep_part("roster", agents);
    keep_part("agents", saved);
    guard.keep("progress", now);
    guard.keep("next trial", next_trial);
  }

  // From the start, a checkpoint or a snapshot, until the end or a failure.
  void attempt(recovery& guard, const listener& on_update, const std::stop_token& stop) {
    model.copy_to(snapshot);
    trial_failures = {};
    is_stopping = now.updates == 0 && stop.stop_requested();
    earlier_seconds = now.seconds;
    start = std::chrono::steady_clock::now();
    detail::crew team(world, options, model, rt.layout(), std::exchange(saved, {}));
    // A user's simulator expects a thread's usual stack. Only the pages that it reaches take
    // memory.
    rt.run([&](rank& self) { take_part(self, team, guard, on_update, stop); },
           {.stack_size = std::size_t{8} << 20, .probe = team.probe()});
  }

  void take_part(rank& self, detail::crew& team, recovery& guard, const listener& on_update,
                 const std::stop_token& stop) {
    const bool leads = self.id() == 0;
    const bool learns = self.id() < teacher.jobs();
    group learners = self.split(learns ? 0 : 1);
    std::optional<detail::learner::desk> desk;

    while (true) {
      const bool goes_on = self.broadcast(leads && begin_update(team), 0);
      team.host(self);
      if (!goes_on) return;
      if (leads) pool(team.take_stock(agents));
      const bool is_time_to_try = self.broadcast(leads && is_trial_due(), 0);
      if (learns) teacher.run(learners, desk);
      if (leads) end_update();
      if (is_time_to_try) try_for_target(self);
      if (leads) report(on_update);
      if (leads && stop.stop_requested()) guard.request_stop();
      cut(self, team, guard);
    }
  }

  void cut(rank& self, detail::crew& team, recovery& guard) {
    const bool leads = self.id() == 0;
    if (leads && guard.is_due()) team.ask_to_save();
    if (self.broadcast(leads && guard.is_due(), 0)) {
      team.host(self);
      if (leads) saved = team.take_saved();
    }
    if (leads) is_stopping = !guard.cut();
  }

  bool begin_update(detail::crew& team) {
    if (now.env_steps >= options.steps || now.has_reached_target ||
        !agents.plan(now.updates, is_stopping)) {
      team.dismiss_all();
      return false;
    }
    require_agents();
    team.assign(agents, now.updates);
    return true;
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

  void pool(std::span<const detail::experience* const> brought) {
    require_agents();
    results = brought;
    rollouts.clear();
    for (const detail::experience* each : results) rollouts.push_back(each->samples);
    const double done = static_cast<double>(now.env_steps) / static_cast<double>(options.steps);
    now.learning_rate = options.learning_rate * (options.anneal ? 1 - done : 1);
    now.samples = teacher.prepare(rollouts, now.updates, now.learning_rate);
    for (const detail::experience* each : results) now.env_steps += each->steps * options.envs;
  }

  void end_update() {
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
    const detail::loss_totals losses = teacher.mean_losses();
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

  // Most trials end after their first twenty episodes. Without the margin, the first of many trials
  // to pass would often be a lucky one.
  void try_for_target(rank& self) {
    constexpr std::size_t each = detail::episodes_in_batch;
    self.barrier();
    for (const range wave : {range(0, 2), range(2, trial.size() / each)}) {
      detail::for_each_batch(world, self.block(wave.size()), [&](std::size_t share) {
        const std::size_t batch = wave.start() + share;
        detail::random_stream seeds(options.seed, detail::purpose::target, now.updates, batch);
        try {
          detail::play_batch(world, snapshot, seeds.bits(),
                             std::span(trial).subspan(batch * each, each));
        } catch (...) {
          trial_failures[batch] = std::current_exception();
        }
      });
      self.barrier();
      if (failure_among(wave.stop())) return;
      const auto played = std::span(trial).first(wave.stop() * each);
      const double margin =
          played.size() == trial.size() ? 2 * detail::standard_error_of(played) : 0;
      if (options.target_return > detail::mean_of(played) - margin) return;
    }
    if (self.id() == 0) now.has_reached_target = true;
  }

  std::exception_ptr failure_among(std::size_t batches) const {
    for (const std::exception_ptr& each : std::span(trial_failures).first(batches)) {
      if (each) return each;
    }
    return nullptr;
  }

  // A failed trial ends the training, but the update before it was whole.
  void report(const listener& on_update) {
    now.seconds = earlier_seconds +
                  std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    now.joins = agents.joins();
    now.leaves = agents.leaves();
    if (on_update) on_update(now);
    if (const auto failure = failure_among(trial_failures.size())) std::rethrow_exception(failure);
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
  std::chrono::steady_clock::time_point start;
  double earlier_seconds = 0;
  bool is_stopping = false;
  progress now;
  std::span<const detail::experience* const> results;
  std::vector<std::span<const float>> rollouts;
  std::uint64_t next_trial = 0;
  std::array<double, 100> trial{};
  std::array<std::exception_ptr, 100 / detail::episodes_in_batch> trial_failures;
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
  if (!own.world.can_save && (!guard.options().folder.empty() || guard.options().retries > 0)) {
    throw error("the environment " + own.world.name +
                " cannot be saved, so it cannot have checkpoints or retries; give it `save` and "
                "`restore`");
  }
  if (own.has_begun.exchange(true)) throw error("a trainer trains only once; make a new one");
  own.register_with(guard);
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
