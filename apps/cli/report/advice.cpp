// The one sentence on what to try: it picks the largest loss, and then the likeliest cause.

#include <algorithm>

#include <fmt/core.h>

#include "figures.hpp"
#include "report/diagnosis.hpp"

namespace lockstep::cli {
namespace {

// A smaller loss is not worth a change to the program.
constexpr double least_loss = 0.05;
// With two participants, chance alone gives one of them half of the cost.
constexpr double culprit_share = 2.0 / 3;
// The model is for warm caches and spinning waiters, so a real run is often a few times slower.
constexpr double unexplained = 10;

constexpr const char* smaller_grain =
    "give the loop a smaller grain, or a cost_before for uneven work";

const char* remedy_for(const traced_node& node) {
  if (!node.device.empty()) return "give the device less to do, or let other nodes run beside it";
  if (node.kind == "task") return "split that task into a for_each, or run other nodes beside it";
  return smaller_grain;
}

const char* remedy_for(const traced_series& series, const last_arrival& late) {
  if (late.node) return remedy_for(series.nodes[*late.node]);
  if (series.runs_tasks()) return smaller_grain;
  if (series.kind == "dynamic_barrier") {
    return "give it less work, or give the barrier a quorum or a deadline";
  }
  return "move some of its work to the others";
}

/// For a stage in which no one node runs alone for long.
const traced_node* heaviest_in_most_uneven_stage(const traced_series& series) {
  const traced_node* heaviest = nullptr;
  for (const traced_node& node : series.nodes) {
    const bool is_there =
        series.stages[node.stage].figures.imbalance() > series.totals.imbalance() / 2;
    if (is_there && (heaviest == nullptr || node.compute > heaviest->compute)) heaviest = &node;
  }
  return heaviest;
}

std::string balance_advice(const diagnosis& found, const traced_series& series) {
  double all = 0;
  for (const last_arrival& each : series.stragglers) all += each.cost;
  const auto worst = std::ranges::find(found.culprits, &series, &culprit::series);
  // If several are late together, the last of them costs little.
  if (worst != found.culprits.end() &&
      worst->sum.cost >= culprit_share * std::max(all, series.totals.imbalance() / 2)) {
    return fmt::format("The others wait for {}, which costs {} of the run: {}.", name_of(*worst),
                       percentage(found.share(worst->sum.cost)), remedy_for(series, worst->sum));
  }
  if (const traced_node* const node = heaviest_in_most_uneven_stage(series)) {
    return fmt::format("Uneven work costs {} of the run, most of it in or beside node \"{}\": {}.",
                       percentage(found.share(series.totals.imbalance())), node->name,
                       remedy_for(*node));
  }
  return fmt::format("Uneven work in \"{}\" costs {} of the run, with no single straggler: {}.",
                     series.name, percentage(found.share(series.totals.imbalance())),
                     series.runs_tasks()
                         ? "use smaller chunks, and check that nothing else runs on these cores"
                         : "meet less often, or move the work to a task graph, which balances it");
}

std::string communication_advice(const diagnosis& found, const series_diagnosis& worst) {
  const step_figures& totals = worst.series->totals;
  const double steps = std::max(static_cast<double>(totals.steps), 1.0);
  const std::string loss =
      fmt::format("Communication in \"{}\" takes {} of the run", worst.series->name,
                  percentage(found.share(totals.communication)));
  if (totals.communication > unexplained * (worst.gh + worst.l)) {
    return loss +
           ", far more than g and l explain: check for more threads or ranks than free cores, and "
           "for pauses that let workers fall asleep.";
  }
  if (worst.gh > worst.l) {
    return fmt::format(
        "{}, moving {} a step: send less, with a combiner or a narrow type, or overlap it with "
        "async().",
        loss, byte_size(totals.bytes / steps));
  }
  return fmt::format(
      "{}, as a step computes for only {}: {}.", loss, short_duration(totals.work / steps),
      worst.series->runs_tasks() ? "merge loops, or use ranks, whose supersteps cost less"
                                 : "do more between meetings, or merge several calls into one");
}

}  // namespace

std::string advice_for(const diagnosis& found) {
  if (std::ranges::none_of(found.series, [](auto& one) { return one.series->totals.steps > 0; })) {
    return "The trace has no supersteps: the program ran no loop, graph, ranks or barrier.";
  }
  const series_diagnosis& uneven = *std::ranges::max_element(
      found.series, {}, [](const series_diagnosis& one) { return one.series->totals.imbalance(); });
  const series_diagnosis& talkative = *std::ranges::max_element(
      found.series, {},
      [](const series_diagnosis& one) { return one.series->totals.communication; });
  // A series inside another is not in the split, but may lose more than all that are.
  const double imbalance = std::max(found.split.imbalance, uneven.series->totals.imbalance());
  const double communication =
      std::max(found.split.communication, talkative.series->totals.communication);
  const double largest = std::max({imbalance, communication, found.split.serial});

  // The pauses are part of those losses: of the serial time, or of the wait for rank 0.
  if (const double paused = found.run->snapshot_pauses;
      found.share(paused) >= least_loss && paused >= largest / 2) {
    return fmt::format(
        "Snapshots pause the run for {} of its time: take them less often, keep less state, or "
        "write checkpoints to a faster disk.",
        percentage(found.share(paused)));
  }
  if (found.share(largest) < least_loss && found.share(found.split.other) >= 2 * least_loss) {
    return fmt::format(
        "Waits between meetings take {} of the run: start asynchronous collectives earlier, or "
        "give them a progress worker.",
        percentage(found.share(found.split.other)));
  }
  if (found.share(largest) < least_loss) {
    return fmt::format(
        "Evenly shared compute is {} of the run: only faster code or more cores help.",
        percentage(found.share(found.split.compute)));
  }
  if (largest == imbalance) return balance_advice(found, *uneven.series);
  if (largest == communication) return communication_advice(found, talkative);
  return fmt::format(
      "{} of the run is outside any superstep: find that serial code with a profiler, and shorten "
      "it or give it to the workers.",
      percentage(found.share(found.split.serial)));
}

}  // namespace lockstep::cli
