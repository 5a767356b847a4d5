// Each round's clients join a dynamic reduction, and run as fibers on the least loaded workers. One
// that answers trains a copy of the model and arrives with it, weighted by its rows. The others
// leave. The reduction combines in the order of the names, so the dealing changes no bit.
//
// Among processes, those that answer are dealt to the least loaded process first, and their models
// meet in a `pooled_mean`.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>
#include <optional>
#include <ranges>
#include <string>

#include <lockstep/dynamic_reduction.hpp>
#include <lockstep/spawn.hpp>
#include <lockstep/train/federated.hpp>

#include "../minibatch.hpp"
#include "../preconditions.hpp"
#include "pooled_mean.hpp"
#include "round_plan.hpp"

namespace lockstep::train {
namespace detail {
namespace {

/// Fibers take turns only at the barrier, so a worker's clients can share one.
struct workbench {
  workbench(const model& net, std::size_t batch)
      : rows(net, batch), pass(net.shape, batch), parameters(net.parameters.size()) {}

  row_gatherer rows;
  differentiator pass;
  line_vector parameters;
};

/// Adds to the least of the loads, and says which that was.
std::size_t load_least(std::vector<std::size_t>& loads, std::size_t examples) {
  const auto least = std::ranges::min_element(loads);
  *least += examples + 1;
  return static_cast<std::size_t>(least - loads.begin());
}

class federation {
  using averaging = dynamic_reduction<float>;

 public:
  federation(runtime& rt, model& net, std::span<const dataset> clients,
             const federated_options& options, recovery& guard)
      : rt_(rt),
        net_(net),
        clients_(clients),
        options_(options),
        guard_(guard),
        across_(processes_of(options.across, &guard)),
        batch_(std::min(options.batch,
                        std::ranges::max(clients | std::views::transform(&dataset::rows)))) {
    const std::size_t sampled = sampled_clients(clients.size(), options);
    const std::size_t workers = std::min(rt.workers(), sampled);
    // A process holds its models as it sends them, as many slices as arrive, and a copy of those.
    const std::size_t copies = across_ == nullptr ? sampled : 3 * (sampled / across_->size() + 1);
    require_memory(static_cast<double>(copies + 4 * workers) *
                       static_cast<double>(net.parameters.size() * sizeof(float)),
                   "sample fewer clients, or use narrower layers");
    while (benches_.size() < workers) benches_.emplace_back(net, batch_);
    if (across_ != nullptr) pool_.emplace(*across_, net.parameters.size());
  }

  round_report hold_round(std::uint64_t round) {
    const auto started = std::chrono::steady_clock::now();
    const round_plan plan = plan_round(round, clients_, options_);
    std::vector<seat> seats = seat_clients(plan);
    if (pool_) {
      train_across(seats, *pool_, round);
    } else {
      train_here(seats, round);
    }

    round_report report = summary_of(seats, round);
    report.simulated_seconds = plan.seconds;
    report.seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
    if (across_ != nullptr) report.seconds = across_->broadcast(report.seconds, 0);
    return report;
  }

 private:
  struct seat : invitation {
    std::size_t examples;  ///< Zero unless it answers.
    std::size_t process = 0;
    std::size_t worker = 0;
    double loss = 0;

    bool answers() const noexcept { return outcome == fate::answers; }
    std::string name() const { return "client " + std::to_string(client); }
  };

  /// The largest are dealt first.
  std::vector<seat> seat_clients(const round_plan& plan) const {
    std::vector<seat> seats;
    seats.reserve(plan.invitations.size());
    for (const invitation& each : plan.invitations) {
      const bool answers = each.outcome == invitation::fate::answers;
      seats.push_back({each, answers ? clients_[each.client].rows() : 0});
    }
    std::ranges::sort(seats, std::greater(),
                      [](const seat& each) { return std::pair(each.examples, each.client); });
    std::vector<std::size_t> of_processes(across_ != nullptr ? across_->size() : 1);
    std::vector<std::size_t> of_workers(benches_.size());
    for (seat& each : seats) {
      each.process = load_least(of_processes, each.examples);
      if (is_here(each)) each.worker = load_least(of_workers, each.examples);
    }
    return seats;
  }

  bool is_here(const seat& own) const { return across_ == nullptr || own.process == across_->id(); }

  void train_here(std::span<seat> seats, std::uint64_t round) {
    averaging server(net_.parameters.size(), {.layout = rt_.layout()},
                     [this](const phase_summary&, std::span<const float> mean, double examples) {
                       if (examples > 0) std::ranges::copy(mean, net_.parameters.begin());
                     });
    std::vector<averaging::member> members;  // all join before any arrives
    members.reserve(seats.size());
    for (const seat& each : seats) members.push_back(server.join(each.name()));

    rt_.run(benches_.size(), [&](rank& self) {
      std::vector<spawned> fibers;
      for (std::size_t at = 0; at < seats.size(); ++at) {
        if (seats[at].worker != self.id()) continue;
        const auto take_part = [this, &own = seats[at], round](averaging::member& member) {
          if (!own.answers()) return member.leave();
          member.arrive_and_wait(train_client(own, round), static_cast<double>(own.examples));
        };
        fibers.push_back(spawn(self, std::move(members[at]), take_part));
      }
      for (const spawned& fiber : fibers) {
        if (const std::exception_ptr failure = fiber.wait()) std::rethrow_exception(failure);
      }
    });
  }

  void train_across(std::span<seat> seats, pooled_mean& pool, std::uint64_t round) {
    std::vector<seat*> answering;
    std::vector<pooled_mean::member> members;
    for (seat& each : seats) {
      if (!each.answers()) continue;
      answering.push_back(&each);
      members.push_back({each.name(), static_cast<double>(each.examples), each.process});
    }
    guard_.together([&] {
      pool.expect(std::move(members));
      rt_.run(benches_.size(), [&](rank& self) {
        for (std::size_t at = 0; at < answering.size(); ++at) {
          seat& own = *answering[at];
          if (is_here(own) && own.worker == self.id()) pool.hand_in(at, train_client(own, round));
        }
      });
    });
    pool.find(net_.parameters);

    std::vector<double> losses;  // each is zero in all processes but one
    losses.reserve(seats.size());
    for (const seat& each : seats) losses.push_back(each.loss);
    across_->all_reduce(losses, sum);
    for (std::size_t at = 0; at < seats.size(); ++at) seats[at].loss = losses[at];
  }

  /// The result lasts until the worker's next client.
  std::span<const float> train_client(seat& own, std::uint64_t round) {
    workbench& bench = benches_[own.worker];
    std::ranges::copy(net_.parameters, bench.parameters.begin());
    for (std::size_t epoch = 0; epoch < options_.local_epochs; ++epoch) {
      const std::uint64_t pass = round * options_.local_epochs + epoch;
      own.loss = descend(clients_[own.client], {options_.seed, draw::local_epoch, own.client, pass},
                         bench);
    }
    return bench.parameters;
  }

  /// One pass over a client's rows. Returns the sum of their losses.
  double descend(const dataset& data, random_stream random, workbench& bench) const {
    const shuffled order(data.rows(), random);
    const std::span<float> parameters = bench.parameters;
    const std::span<const float> gradient = bench.pass.gradient();
    double loss = 0;
    for (std::size_t first = 0; first < data.rows(); first += batch_) {
      const range places(first, std::min(first + batch_, data.rows()));
      // A short last batch takes a short step, or one row's noise would have the last word.
      loss += bench.pass.run(parameters,
                             bench.rows.gather(data, order, places, std::min(batch_, data.rows())));
      const float rate = options_.learning_rate;
      for (std::size_t i = 0; i < parameters.size(); ++i) parameters[i] -= rate * gradient[i];
    }
    return loss;
  }

  static round_report summary_of(std::span<const seat> seats, std::uint64_t round) {
    round_report report{.round = round + 1, .sampled = seats.size()};
    for (const seat& each : seats) {
      report.dropped += each.outcome == invitation::fate::drops_out ? 1U : 0U;
      report.late += each.outcome == invitation::fate::is_late ? 1U : 0U;
      report.examples += each.examples;
      report.loss += each.loss;
    }
    require_finite(report.loss, "round", report.round);
    report.loss = report.examples == 0 ? std::numeric_limits<double>::quiet_NaN()
                                       : report.loss / static_cast<double>(report.examples);
    return report;
  }

  runtime& rt_;
  model& net_;
  std::span<const dataset> clients_;
  const federated_options& options_;
  recovery& guard_;
  process_group* across_;
  std::size_t batch_;
  std::vector<workbench> benches_;
  std::optional<pooled_mean> pool_;
};

void name_federation(recovery& guard, const federated_options& options) {
  guard.depends_on("the method", "federated");
  guard.depends_on("the seed", options.seed);
  guard.depends_on("the local epochs", options.local_epochs);
  guard.depends_on("the batch", options.batch);
  guard.depends_on("the learning rate", options.learning_rate);
  guard.depends_on("the share sampled", options.sample);
  guard.depends_on("the dropout", options.dropout);
  guard.depends_on("the quorum", options.quorum);
  guard.depends_on("the deadline", options.deadline.value_or(0));
}

}  // namespace
}  // namespace detail

void check(const federated_options& options) {
  using detail::require_option;
  const auto require_share = [](double share, std::string_view what) {
    require_option(share > 0 && share <= 1, what, "above 0 and at most 1", share);
  };
  require_option(options.local_epochs > 0, "the local epochs", "at least 1", 0);
  require_option(options.batch > 0, "the batch", "at least 1", 0);
  require_option(options.learning_rate > 0 && std::isfinite(options.learning_rate),
                 "the learning rate", "positive and finite", options.learning_rate);
  require_share(options.sample, "the share sampled");
  require_share(options.quorum, "the quorum");
  require_option(options.dropout >= 0 && options.dropout <= 1, "the dropout", "from 0 to 1",
                 options.dropout);
  require_option(options.deadline.value_or(1) > 0, "the deadline", "positive",
                 options.deadline.value_or(1));
}

std::vector<round_report> federate(runtime& rt, model& net, std::span<const dataset> clients,
                                   const federated_options& options) {
  using namespace detail;
  std::optional<recovery> unguarded;
  recovery& guard = options.guard != nullptr
                        ? *options.guard
                        : unguarded.emplace(rt, recovery_options{.across = options.across});
  std::vector<round_report> rounds;
  std::optional<federation> simulation;
  guard.together([&] {
    check(options);
    require_trainable(net, clients);
    // Each has a fiber, and a guarded stack takes two of a process's 65,530 mappings.
    constexpr std::size_t most_sampled = 20'000;
    const std::size_t sampled = sampled_clients(clients.size(), options);
    require_option(sampled <= most_sampled, "the clients in a round", "at most 20,000",
                   static_cast<double>(sampled));

    name_federation(guard, options);
    register_inputs(guard, net, clients);
    guard.keep("rounds", rounds);
    guard.keep("parameters", std::span(net.parameters));
    simulation.emplace(rt, net, clients, options, guard);
  });
  require_same_start(processes_of(options.across, &guard), net, options.rounds);

  const auto advance = [&] {
    rounds.push_back(simulation->hold_round(rounds.size()));
    if (options.on_round) options.on_round(rounds.back(), net);
    return false;
  };
  guard.run_until(advance, options.rounds);
  return rounds;
}

}  // namespace lockstep::train
