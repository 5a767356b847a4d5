// A trace file as the report holds it; docs/trace-format.md says what the fields mean. Times are in
// nanoseconds. Every index has been checked, and every name is one printable line.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "report/timeline.hpp"

namespace lockstep::cli {

struct step_figures {
  std::uint64_t steps = 0;
  double duration = 0;
  double work = 0;
  double balanced = 0;
  double communication = 0;
  double other = 0;
  double bytes = 0;
  double h_bytes = 0;

  double imbalance() const { return work - balanced; }
  double lost() const { return duration - balanced; }
};

struct traced_stage {
  std::string name;
  step_figures figures;
};

struct traced_node {
  std::string name;
  std::string kind;
  std::string device;
  std::size_t stage;
  std::vector<std::size_t> after;
  double compute;
  double bytes;
};

struct participant {
  std::string name;
  std::string kind;
  std::uint64_t missed;
  double compute;
  double waiting;
  double communication;
  double other;
};

struct last_arrival {
  std::size_t participant;
  std::optional<std::uint64_t> rank;
  std::optional<std::size_t> node;
  std::uint64_t times;
  double cost;
  double waited;
};

struct bad_step {
  std::uint64_t step;
  std::uint64_t superstep;
  std::size_t stage;
  double start;
  step_figures figures;
  std::optional<last_arrival> last;
};

struct history_bin {
  std::uint64_t first_step;
  std::uint64_t steps;
  double duration;
  std::vector<double> waiting;
};

struct traced_series {
  std::uint64_t id = 0;
  std::string kind;
  std::string name;
  std::uint64_t runtime = 0;
  bool nested = false;
  double start = 0;
  double end = 0;
  std::uint64_t joins = 0;
  std::uint64_t leaves = 0;
  std::uint64_t evictions = 0;
  step_figures totals;
  std::vector<traced_stage> stages;
  std::vector<traced_node> nodes;
  std::vector<participant> participants;
  std::vector<last_arrival> stragglers;
  std::vector<bad_step> worst;
  std::vector<history_bin> history;

  bool runs_tasks() const { return kind == "graph" || kind == "loops"; }
};

struct recorded_run {
  std::string program;
  double duration = 0;
  double recording = 0;
  std::uint64_t dropped_steps = 0;
  std::uint64_t unrecorded_steps = 0;
  std::uint64_t snapshots = 0;
  double snapshot_pauses = 0;
  std::uint64_t rollbacks = 0;
  std::vector<traced_series> series;
  cli::timeline timeline;
};

/// Keeps at most `most_slices` of the timeline, so memory does not grow with it. Throws an `error`
/// that names the file if it is cut short, damaged, too new, too large or no trace at all.
recorded_run read_trace(std::istream& input, const std::string& file, std::size_t most_slices);

}  // namespace lockstep::cli
