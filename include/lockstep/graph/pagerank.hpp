#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include <lockstep/device.hpp>
#include <lockstep/graph/csr_graph.hpp>
#include <lockstep/numa_array.hpp>
#include <lockstep/recovery_options.hpp>
#include <lockstep/runtime.hpp>

namespace lockstep::graph {

/// A vertex to which a personalised PageRank jumps.
struct teleport {
  vertex to = 0;
  double weight = 1;  ///< Relative to the others'. Finite and not negative.
};

struct pagerank_options {
  /// The chance of following an edge rather than jumping, from 0 to 1.
  double damping = 0.85;

  /// Runs exactly this many supersteps, converged or not.
  std::optional<std::size_t> iterations = {};

  /// Stops once a superstep changes the ranks, which sum to 1, by no more than this in total. If
  /// unset, stops once no rank changes by more than a relative 1e-6 (float) or 1e-12 (double).
  std::optional<double> tolerance = {};

  /// Gives up on converging after this many supersteps. Ignored when `iterations` is set.
  std::size_t max_iterations = 1000;

  /// Personalises the ranks: they start at these vertices, and jumps and the rank of sinks go
  /// there, in proportion to the weights. Those of a repeated vertex add up. Empty means all alike.
  std::vector<teleport> sources = {};

  /// Divides the graph among these and runs the supersteps there, not on the runtime's workers.
  /// Devices take neither `sources` nor a graph whose weights differ.
  std::vector<device> devices = {};

  /// Takes snapshots and checkpoints between supersteps, and resumes from them. It serves one call,
  /// which registers its own state. If it is stopped, the result is that of the work so far.
  recovery* guard = nullptr;
};

/// Throws what `pagerank` would for these options, so that it can be known before a graph is
/// loaded: `error` for a damping, tolerance or source's weight out of range, sources that all weigh
/// nothing, sources on devices or a repeated device, and `device_error` for a device without a
/// compiler or double precision.
void check(const pagerank_options& options);

template <class Real>
struct pagerank_result {
  numa_array<Real> values;     ///< Each vertex's rank.
  std::size_t supersteps = 0;  ///< Rounds that were run.
  bool converged = false;      ///< Whether the last round met the stopping rule.
  double prepare_seconds = 0;  ///< All but the supersteps: layout, compilation and transfers.
  double run_seconds = 0;      ///< The supersteps.
};

/// PageRank as LDBC Graphalytics defines it: ranks start at 1/n, rounds are synchronous, and the
/// rank of vertices without out-edges is spread evenly over all. `Real` is float or double.
///
/// In a weighted graph, a vertex's rank flows along its out-edges in proportion to their weights,
/// and one whose out-edges all weigh nothing is a sink.
///
/// The values have the same bits for any number of workers and any topology. On devices they have
/// the same bits for any number of those, and differ from the CPU's by rounding.
///
/// Any thread may call this. Throws as `check` does; `error` for a negative or non-finite weight,
/// a source that is not in the graph, or differing weights on devices; and `device_error` if a
/// device fails or has no room for its part of the graph.
template <class Real = float>
pagerank_result<Real> pagerank(runtime& rt, const csr_graph& graph,
                               const pagerank_options& options = {});

}  // namespace lockstep::graph
