// Federated averaging (McMahan and others, 2017), simulated.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include <lockstep/recovery_options.hpp>
#include <lockstep/runtime.hpp>
#include <lockstep/train/dataset.hpp>
#include <lockstep/train/model.hpp>

namespace lockstep::train {

inline constexpr std::size_t max_clients = 1'000'000;

/// Deals the rows out to clients at random. Without a concentration, their numbers differ by at
/// most one. With it, each class is divided in shares from a Dirichlet distribution: the lower, the
/// more the clients differ, and some may get nothing. A regression's rows count as one class.
///
/// Throws `error` unless there are from 1 to `max_clients` and the concentration is from 1e-6 to
/// 1e6.
std::vector<dataset> split_among(std::size_t clients, const dataset& data, std::uint64_t seed,
                                 std::optional<double> concentration = {});

struct round_report {
  std::size_t round = 0;  ///< From 1.
  std::size_t sampled = 0;
  std::size_t dropped = 0;     ///< Of those, the ones that never answered.
  std::size_t late = 0;        ///< The ones that the quorum or the deadline did not wait for.
  std::uint64_t examples = 0;  ///< Held by the rest. With none, the model is left as it was.
  double loss = 0;             ///< The mean in their last local epoch, or NaN.
  double simulated_seconds = 0;
  double seconds = 0;
};

struct federated_options {
  std::size_t rounds = 200;
  std::uint64_t seed = 0;

  /// A client makes so many passes of plain gradient descent over its rows.
  std::size_t local_epochs = 1;
  std::size_t batch = 32;
  float learning_rate = 0.1F;

  double sample = 0.1;  ///< The share of the clients that a round asks, and at least one.
  double dropout = 0;   ///< The chance that one of them never answers.

  /// A round ends once this share of those asked has answered, or all that are going to.
  double quorum = 1;
  /// Or else after so many simulated seconds. A typical client trains on 1,000 rows in one.
  std::optional<double> deadline = {};

  /// As in `fit_options`, with a step for each round.
  recovery* guard = nullptr;
  /// The processes that share each round's clients, as in `fit_options`. Each has all their data.
  process_group* across = nullptr;
  /// Called on the calling thread, in every process.
  std::function<void(const round_report&, const model&)> on_round = {};
};

/// Throws what `federate` would for these options.
void check(const federated_options& options);

/// In each round some clients train copies of `net`, which becomes their mean, weighted by their
/// rows. The seed decides who takes part, so the bits are the same on any number of workers and
/// processes. Returns all the rounds, those before a resume too.
///
/// Any thread may call it, but not from inside the runtime's own work. Throws as `fit` does.
std::vector<round_report> federate(runtime& rt, model& net, std::span<const dataset> clients,
                                   const federated_options& options = {});

}  // namespace lockstep::train
