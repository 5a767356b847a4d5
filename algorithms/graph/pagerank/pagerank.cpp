// PageRank (Page, Brin, Motwani and Winograd, 1999) by power iteration, one superstep a round:
//
//   rank'(v) = (1 - d) / n  +  d * (sum of share(u) over arcs u -> v)  +  d * (rank of sinks) / n
//
// where d is the damping, share(u) = rank(u) / out-degree(u), and a sink has no out-arcs.
// Weights divide a rank unevenly among the out-arcs, and sources replace 1 / n by their own shares.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <sstream>
#include <type_traits>
#include <utility>
#include <vector>

#include <lockstep/error.hpp>
#include <lockstep/graph/pagerank.hpp>
#include <lockstep/superstep.hpp>

#include "../algorithm_guard.hpp"
#include "../requirements.hpp"
#include "arc_fractions.hpp"
#include "cpu_iteration.hpp"
#include "device/device_iteration.hpp"
#include "device/requirements.hpp"
#include "stopping_rule.hpp"
#include "teleports.hpp"
#include "update_rule.hpp"

namespace lockstep::graph {
namespace {

/// The relative change at which a rank has settled: clear of the rounding noise in `Real`.
template <class Real>
constexpr double accuracy = std::is_same_v<Real, float> ? 1e-6 : 1e-12;

double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

template <class Real, class Iteration>
pagerank_result<Real> iterate(runtime& rt, Iteration iteration, std::size_t vertex_count,
                              const pagerank_options& options, recovery& guard) {
  const auto n = static_cast<double>(vertex_count);
  const double d = options.damping;
  const auto base = [=](double sink_rank) { return (1 - d + d * sink_rank) / n; };

  stopping_rule stop(options, vertex_count, accuracy<Real>);
  update_rule<Real> rule{.base = base(iteration.start(rt, 1 / n)),
                         .damping = d,
                         .accuracy = static_cast<Real>(accuracy<Real>),
                         .negligible = static_cast<Real>(stop.negligible())};

  superstep step(rt);
  const auto round = iteration.add_round(step, rule);
  const auto advance = [&] {
    rule.base = base(round.value().sink_rank);
    stop.record(round.value().change, round.value().moving > 0);
    return !options.iterations && stop.met();
  };

  iteration.keep_in(guard);
  guard.keep("base", rule.base);
  stop.keep_in(guard);

  const auto started = std::chrono::steady_clock::now();
  const auto outcome =
      guard.run_until(step, advance, options.iterations.value_or(options.max_iterations));
  const double run_seconds = seconds_since(started);
  return {.values = iteration.take_ranks(rt),
          .supersteps = outcome.steps,
          .converged = stop.met(),
          .run_seconds = run_seconds};
}

void name_settings(const pagerank_options& options, recovery& guard) {
  std::vector<double> sources;
  for (const auto [to, weight] : options.sources) sources.insert(sources.end(), {1.0 * to, weight});
  guard.depends_on("the sources", sources);
  guard.depends_on("the damping", options.damping);
  guard.depends_on("the tolerance", options.tolerance.value_or(-1));
  guard.depends_on("a fixed number of iterations", options.iterations.has_value());
  guard.depends_on("the number of devices", options.devices.size());
}

[[noreturn]] void refuse(const char* requirement, double value) {
  std::ostringstream message;
  message << "pagerank: " << requirement << ", but it is " << value;
  throw error(message.str());
}

void check_sources(const pagerank_options& options) {
  if (options.sources.empty()) return;
  double greatest = 0;
  for (const teleport& source : options.sources) {
    if (!std::isfinite(source.weight) || source.weight < 0) {
      refuse("a source's weight must be finite and not negative", source.weight);
    }
    greatest = std::max(greatest, source.weight);
  }
  if (greatest == 0) refuse("the sources' total weight must be above zero", 0);
  if (!options.devices.empty()) {
    throw error("pagerank: devices cannot personalise ranks; run on the CPU, or without sources");
  }
}

}  // namespace

void check(const pagerank_options& options) {
  if (std::isnan(options.damping) || options.damping < 0 || options.damping > 1) {
    refuse("the damping must be from 0 to 1 (0.85 is usual)", options.damping);
  }
  if (options.tolerance && (std::isnan(*options.tolerance) || *options.tolerance < 0)) {
    refuse("the tolerance must be zero or more", *options.tolerance);
  }
  check_sources(options);
  for (const device& each : options.devices) {
    if (std::ranges::count(options.devices, each) > 1) {
      throw error("pagerank: " + each.id() + " is listed twice; name each device once");
    }
    require_features(each.info());
  }
}

template <class Real>
pagerank_result<Real> pagerank(runtime& rt, const csr_graph& graph,
                               const pagerank_options& options) {
  check(options);
  require_plain_weights(graph, "pagerank");
  if (!options.devices.empty() && has_uneven_weights(graph)) {
    throw error("pagerank: devices cannot use weights; run on the CPU, or without the weights");
  }
  teleports jumps(graph, options.sources);
  if (graph.vertex_count() == 0) return {.values = {}, .converged = true};

  const auto started = std::chrono::steady_clock::now();
  const std::size_t n = graph.vertex_count();
  const algorithm_guard guard(rt, options.guard, "pagerank", graph);
  guard->depends_on("the precision", std::is_same_v<Real, float> ? "float" : "double");
  name_settings(options, *guard);
  pagerank_result<Real> result =
      options.devices.empty()
          ? iterate<Real>(rt, cpu_iteration<Real>(rt, graph, std::move(jumps)), n, options, *guard)
          : iterate<Real>(rt, device_iteration<Real>(rt, graph, options.devices), n, options,
                          *guard);
  result.prepare_seconds = seconds_since(started) - result.run_seconds;
  return result;
}

template pagerank_result<float> pagerank(runtime&, const csr_graph&, const pagerank_options&);
template pagerank_result<double> pagerank(runtime&, const csr_graph&, const pagerank_options&);

}  // namespace lockstep::graph
