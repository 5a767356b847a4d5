#include <stdexcept>

#include <lockstep/recovery.hpp>
#include <lockstep/train/federated.hpp>
#include <lockstep/train/fit.hpp>

#include "blobs.hpp"
#include "support/catch.hpp"
#include "support/joined_threads.hpp"
#include "support/scratch_folder.hpp"

namespace lockstep::test {
namespace {

struct learnt {
  std::string hash = {};
  std::vector<double> losses;
  std::uint64_t bytes = 0;
  friend bool operator==(const learnt&, const learnt&) = default;
};

/// Either kind of training, with `on_step` after each step or round.
struct lesson {
  bool is_federated = false;
  std::string compression = "none";
  std::size_t length = 3;
  train::dataset data = blobs(70);
  recovery_options saving = {};
  std::function<void(std::uint64_t step, recovery&)> on_step = [](auto, auto&) {};

  learnt in(process_group* own) const {
    runtime rt({.workers = own != nullptr ? 1 + own->id() % 2 : 1, .placement = placement::none});
    train::model net = fresh_model(rt, blobs(70));
    recovery_options options = saving;
    options.across = own;
    recovery guard(rt, options);
    learnt result;
    if (is_federated) {
      const auto on_round = [&](const auto& ended, const auto&) { on_step(ended.round, guard); };
      for (const auto& round : train::federate(rt, net, train::split_among(14, data, 1, 0.3),
                                               {.rounds = 3 * length,
                                                .sample = 0.6,
                                                .dropout = 0.2,
                                                .quorum = 0.7,
                                                .guard = &guard,
                                                .on_round = on_round})) {
        result.losses.push_back(round.loss);
      }
    } else {
      const train::fit_result fitted =
          train::fit(rt, net, data,
                     {.epochs = length,
                      .batch = 23,
                      .shards = 3,
                      .compression = train::compression::parse(compression),
                      .guard = &guard,
                      .on_progress = [&](std::uint64_t step, auto) { on_step(step, guard); }});
      for (const auto& epoch : fitted.epochs) result.losses.push_back(epoch.loss);
      result.bytes = fitted.bytes_sent;
    }
    result.hash = net.hash();
    return result;
  }

  std::vector<learnt> across(std::size_t processes) const {
    return in_processes(processes, [this](process_group& own) { return in(&own); });
  }
};

TEST_CASE("training has the same bits in any number of processes, also more than the shards") {
  const std::string kind = GENERATE("none", "bf16", "mxfp4", "topk:0.1", "federated");
  const lesson plan{.is_federated = kind == "federated", .compression = kind};
  const learnt alone = plan.in(nullptr);
  for (const std::size_t processes : {1U, 2U, 3U, 4U}) {
    CAPTURE(kind, processes);
    CHECK(plan.across(processes) == std::vector(processes, alone));
  }
}

TEST_CASE("training resumes in other processes, and rolls back when one of them fails") {
  lesson plan{.is_federated = GENERATE(false, true), .compression = "fp8"};
  const learnt alone = plan.in(nullptr);
  const scratch_folder folder;
  plan.saving = {.folder = folder.path(), .resume = true, .retries = 1};
  plan.on_step = [](auto, recovery& guard) { guard.request_stop(); };
  for (const std::size_t processes : {2U, 4U, 1U, 3U, 4U}) plan.across(processes);
  CHECK(exists(folder.path() / "checkpoint-0000000005.lsc"));

  bool has_failed = false;
  plan.on_step = [&](std::uint64_t step, const recovery& guard) {
    if (guard.options().across->id() != 1 || step != 7 || std::exchange(has_failed, true)) return;
    throw std::runtime_error("a planted fault");
  };
  CHECK(plan.across(2) == std::vector(2, alone));
  CHECK(has_failed);
}

TEST_CASE("processes with other data or settings, or with a bad row, are all told") {
  const bool is_federated = GENERATE(false, true);
  const auto check_refused = [&](void (*spoil)(lesson&), const std::string& words) {
    const auto body = [&](process_group& own) {
      lesson plan{.is_federated = is_federated};
      if (own.id() == 1) spoil(plan);
      plan.in(&own);
    };
    for (const std::string& message : failures_in(2, body)) CHECK_THAT(message, says(words));
  };
  check_refused([](lesson& plan) { plan.data.inputs[5] += 1; }, "than process 1: the data is");
  check_refused([](lesson& plan) { plan.length = 4; }, "give every process the same");
  check_refused([](lesson& plan) { plan.is_federated = !plan.is_federated; },
                "every process the same");
  if (!is_federated) check_refused([](lesson& plan) { plan.data.labels[5] = 9; }, "label");
}

}  // namespace
}  // namespace lockstep::test
