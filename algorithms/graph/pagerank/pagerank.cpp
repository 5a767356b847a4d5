// PageRank (Page, Brin, Motwani and Winograd, 1999) by power iteration, one superstep a round:
//
//   rank'(v) = (1 - d) / n  +  d * (sum of share(u) over arcs u -> v)  +  d * (rank of sinks) / n
//
// where d is the damping, share(u) = rank(u) / out-degree(u), and a sink has no out-arcs.

#include <chrono>
#include <cmath>
#include <sstream>
#include <type_traits>
#include <utility>
#include <vector>

#include <lockstep/error.hpp>
#include <lockstep/graph/pagerank.hpp>
#include <lockstep/operations.hpp>
#include <lockstep/superstep.hpp>

#include "arc_tiles.hpp"
#include "gather.hpp"
#include "stopping_rule.hpp"
#include "totals.hpp"

namespace lockstep::graph {
namespace {

/// The relative change at which a rank has settled: clear of the rounding noise in `Real`.
template <class Real>
constexpr double accuracy = std::is_same_v<Real, float> ? 1e-6 : 1e-12;

template <class Real>
class power_iteration {
 public:
  power_iteration(runtime& rt, const csr_graph& graph, const pagerank_options& options)
      : n_(graph.vertex_count()),
        damping_(options.damping),
        stop_(options, n_, accuracy<Real>),
        tiles_(rt, graph.in()),
        rank_(rt, n_, {.pages = page_placement::on_demand}),
        fraction_(rt, n_, {.pages = page_placement::on_demand}),
        share_(rt, n_, {.pages = page_placement::interleaved}),
        next_share_(rt, n_, {.pages = page_placement::interleaved}) {
    // By block, so that the worker that will update a vertex is the first to touch its pages.
    const auto blocks = tiles_.blocks();
    const auto start_block = [&](range b) { return start(graph.out(), blocks[b.start()].rows); };
    sink_rank_ = rt.reduce(blocks.size(), 0.0, sum, start_block, {.grain = 1});
  }

  pagerank_result<Real> run(runtime& rt, const pagerank_options& options) && {
    const auto blocks = tiles_.blocks();
    const auto update_block = [&](range b) { return update(blocks[b.start()]); };

    superstep step(rt);
    auto round =
        step.reduce("update", blocks.size(), totals<double>{}, sum, update_block, {.grain = 1});
    step.task("advance", [&] { advance(round.value()); }).after(round);

    const auto outcome = step.run_until([&] { return !options.iterations && stop_.met(); },
                                        options.iterations.value_or(options.max_iterations));
    return {.values = std::move(rank_), .supersteps = outcome.steps, .converged = stop_.met()};
  }

 private:
  /// Gives `vertices` their first rank, and returns the rank of the sinks among them.
  double start(const adjacency& out, range vertices) {
    const auto rank = static_cast<Real>(1 / static_cast<double>(n_));
    std::size_t sinks = 0;
    for (const std::size_t v : vertices) {
      const std::size_t degree = out.degree(static_cast<vertex>(v));
      sinks += degree == 0 ? 1 : 0;
      fraction_[v] = degree == 0 ? 0 : 1 / static_cast<Real>(degree);
      rank_[v] = rank;
      share_[v] = rank * fraction_[v];
    }
    return static_cast<double>(sinks) * rank;
  }

  totals<double> update(const arc_tiles::block& block) {
    const std::vector<double> received = gather<Real>(block, share_);
    const double base = (1 - damping_ + damping_ * sink_rank_) / static_cast<double>(n_);

    return add_up<Real>(block.rows, [&, damping = damping_, stop = stop_](std::size_t v) {
      const auto rank = static_cast<Real>(base + damping * received[v - block.rows.start()]);
      const Real change = std::abs(rank - rank_[v]);
      const Real fraction = fraction_[v];
      rank_[v] = rank;
      next_share_[v] = rank * fraction;
      return totals<Real>{.sink_rank = fraction == 0 ? rank : 0,
                          .change = change,
                          .moving = stop.is_moving(rank, change) ? 1U : 0U};
    });
  }

  void advance(const totals<double>& round) {
    std::swap(share_, next_share_);
    sink_rank_ = round.sink_rank;
    stop_.record(round.change, round.moving);
  }

  std::size_t n_;
  double damping_;
  stopping_rule stop_;
  arc_tiles tiles_;
  numa_array<Real> rank_;
  numa_array<Real> fraction_;  // of a vertex's rank that each out-arc carries; zero for a sink
  numa_array<Real> share_;
  numa_array<Real> next_share_;
  double sink_rank_ = 0;
};

[[noreturn]] void refuse(const char* requirement, double value) {
  std::ostringstream message;
  message << "pagerank: " << requirement << ", but it is " << value;
  throw error(message.str());
}

void check(const pagerank_options& options) {
  if (std::isnan(options.damping) || options.damping < 0 || options.damping > 1) {
    refuse("the damping must be from 0 to 1 (0.85 is usual)", options.damping);
  }
  if (options.tolerance && (std::isnan(*options.tolerance) || *options.tolerance < 0)) {
    refuse("the tolerance must be zero or more", *options.tolerance);
  }
}

}  // namespace

template <class Real>
pagerank_result<Real> pagerank(runtime& rt, const csr_graph& graph,
                               const pagerank_options& options) {
  using clock = std::chrono::steady_clock;
  using seconds = std::chrono::duration<double>;

  check(options);
  if (graph.vertex_count() == 0) return {.values = {}, .converged = true};

  const auto started = clock::now();
  power_iteration<Real> iteration(rt, graph, options);
  const auto prepared = clock::now();
  pagerank_result<Real> result = std::move(iteration).run(rt, options);
  result.prepare_seconds = seconds(prepared - started).count();
  result.run_seconds = seconds(clock::now() - prepared).count();
  return result;
}

template pagerank_result<float> pagerank(runtime&, const csr_graph&, const pagerank_options&);
template pagerank_result<double> pagerank(runtime&, const csr_graph&, const pagerank_options&);

}  // namespace lockstep::graph
