#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include <lockstep/recovery.hpp>
#include <lockstep/train/federated.hpp>

#include "blobs.hpp"
#include "support/catch.hpp"
#include "support/scratch_folder.hpp"

namespace lockstep::test {
namespace {

using train::dataset;
using train::federated_options;

struct federated_run {
  federated_run(runtime& rt, std::span<const dataset> clients, const federated_options& options)
      : net(fresh_model(rt, blobs(100))), rounds(train::federate(rt, net, clients, options)) {}

  train::model net;
  std::vector<train::round_report> rounds;
};

/// The share of all rows that are of their client's commonest class.
double purity_of(std::span<const dataset> parts) {
  double commonest = 0;
  double rows = 0;
  for (const dataset& part : parts) {
    std::array<double, 3> counts{};
    for (const std::uint32_t label : part.labels) ++counts.at(label);
    commonest += std::ranges::max(counts);
    rows += static_cast<double>(part.rows());
  }
  return commonest / rows;
}

TEST_CASE("a split gives every row to one client, evenly or skewed") {
  const dataset data = blobs(1003);
  const auto rows_of = [](std::span<const dataset> parts) {
    std::multiset<std::pair<std::uint32_t, std::vector<float>>> rows;
    for (const dataset& part : parts) {
      for (std::size_t row = 0; row < part.rows(); ++row) {
        const auto values = std::span(part.inputs).subspan(12 * row, 12);
        rows.insert({part.labels.at(row), {values.begin(), values.end()}});
      }
    }
    return rows;
  };
  const std::vector<dataset> even = train::split_among(10, data, 1);
  CHECK(rows_of(even) == rows_of({&data, 1}));
  for (const dataset& part : even) CHECK((part.rows() == 100 || part.rows() == 101));

  double purity = 0;
  for (const double concentration : {1000.0, 0.5, 1e-6}) {
    const std::vector<dataset> parts = train::split_among(30, data, 1, concentration);
    CHECK(rows_of(parts) == rows_of(even));
    CHECK(purity_of(parts) > std::exchange(purity, purity_of(parts)) + 0.2);
  }
  CHECK_THROWS_WITH(train::split_among(0, data, 1), says("the clients must be"));
  CHECK_THROWS_WITH(train::split_among(3, data, 1, 0), says("the concentration must be"));
}

TEST_CASE("clients count by their rows, so one whole step each is a step on all the rows") {
  runtime rt({.workers = 2});
  const dataset data = blobs(90);
  std::vector<dataset> clients = train::split_among(5, data, 2, 0.3);
  clients.emplace_back();
  const federated_options options{.rounds = 3, .batch = 1000, .sample = 1};
  const federated_run apart(rt, clients, options);
  const federated_run together(rt, {&data, 1}, options);
  CHECK(apart.net.hash() != fresh_model(rt, blobs(100)).hash());
  for (std::size_t i = 0; i < apart.net.parameters.size(); ++i) {
    REQUIRE(std::abs(apart.net.parameters[i] - together.net.parameters[i]) < 1e-5);
  }
  CHECK(std::abs(apart.rounds.at(2).loss - together.rounds.at(2).loss) < 1e-5);
}

TEST_CASE("a federation learns to the same bits on any workers, and after a resume") {
  const std::vector<dataset> clients = train::split_among(20, blobs(600), 1, 0.5);
  federated_options options{
      .rounds = 12, .local_epochs = 2, .batch = 8, .sample = 0.5, .dropout = 0.2, .quorum = 0.7};
  runtime one({.workers = 1});
  const federated_run expected(one, clients, options);
  CHECK(train::evaluate(one, expected.net, blobs(200, 2)).accuracy > 0.95);
  std::size_t dropped = 0;
  for (const train::round_report& round : expected.rounds) {
    CHECK(round.sampled == 10);
    CHECK(10 - round.dropped - round.late == std::min<std::size_t>(7, 10 - round.dropped));
    dropped += round.dropped;
  }
  CHECK((dropped > 10 && dropped < 40));

  const scratch_folder folder;
  for (const std::size_t workers : {2U, 3U, 8U, 13U}) {
    runtime rt({.workers = workers});
    recovery guard(rt, {.folder = folder.path(), .resume = true});
    options.guard = &guard;
    options.on_round = [&](const train::round_report& round, const train::model&) {
      if (round.round == workers) guard.request_stop();
    };
    const federated_run part(rt, clients, options);
    CHECK(part.rounds.size() == std::min<std::size_t>(workers, 12));
    CHECK((part.net.hash() == expected.net.hash()) == (workers == 13));
  }
}

TEST_CASE("a deadline leaves out the slow, and a round with nobody changes nothing") {
  runtime rt({.workers = 2});
  const std::vector<dataset> clients = train::split_among(30, blobs(300), 1);
  const auto patient = federated_run(rt, clients, {.rounds = 1, .sample = 1}).rounds.at(0);
  const auto hasty =
      federated_run(rt, clients, {.rounds = 1, .sample = 1, .deadline = 0.11}).rounds.at(0);
  CHECK(patient.late == 0);
  CHECK(patient.simulated_seconds > 0.11);
  CHECK(hasty.simulated_seconds == 0.11);
  CHECK((hasty.late > 5 && hasty.late < 25));
  CHECK(hasty.examples == 10 * (30 - hasty.late));

  for (const federated_options& options : {federated_options{.rounds = 2, .dropout = 1},
                                           federated_options{.rounds = 2, .deadline = 1e-9}}) {
    const federated_run run(rt, clients, options);
    CHECK(run.net.hash() == fresh_model(rt, blobs(100)).hash());
    CHECK(std::isnan(run.rounds.at(1).loss));
  }
  const std::vector<dataset> nearly_empty = train::split_among(50, blobs(3), 1);
  CHECK_NOTHROW(train::check(federated_run(rt, nearly_empty, {.rounds = 5}).net));
  CHECK_THROWS_WITH(federated_run(rt, clients, {.sample = 0}), says("the share sampled must be"));
  CHECK_THROWS_WITH(federated_run(rt, clients, {.batch = 2, .learning_rate = 1e30F}),
                    says("diverged in round 1"));
}

}  // namespace
}  // namespace lockstep::test
