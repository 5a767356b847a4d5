#include "cpu_iteration.hpp"

#include <cmath>
#include <vector>

#include <lockstep/operations.hpp>

#include "arc_fractions.hpp"
#include "gather.hpp"

namespace lockstep::graph {

template <class Real>
cpu_iteration<Real>::cpu_iteration(runtime& rt, const csr_graph& graph, teleports jumps)
    : out_(graph.out()),
      in_(graph.in()),
      jumps_(std::move(jumps)),
      tiles_(rt, graph.in()),
      rank_(rt, graph.vertex_count(), {.pages = page_placement::on_demand}),
      fraction_(rt, graph.vertex_count(), {.pages = page_placement::on_demand}),
      share_(rt, graph.vertex_count(), {.pages = page_placement::interleaved}),
      next_share_(rt, graph.vertex_count(), {.pages = page_placement::interleaved}) {
  if (has_uneven_weights(graph)) {
    arc_fractions_ = weighted_fractions<Real>(rt, graph, tiles_, fraction_);
  }
}

// By block, so that the worker that will update a vertex is the first to touch its pages.
template <class Real>
double cpu_iteration<Real>::start(runtime& rt, double rank) {
  const auto blocks = tiles_.blocks();
  const auto one = [&](range b) { return start_block(blocks[b.start()].rows, rank); };
  return rt.reduce(blocks.size(), 0.0, sum, one, {.grain = 1});
}

template <class Real>
value_node<totals<double>> cpu_iteration<Real>::add_round(superstep& step,
                                                          const update_rule<Real>& rule) {
  const auto blocks = tiles_.blocks();
  const auto one = [this, blocks, &rule](range b) { return update(blocks[b.start()], rule); };
  const auto round = step.reduce("update", blocks.size(), totals<double>{}, sum, one, {.grain = 1});
  step.task("swap", [this] { std::swap(share_, next_share_); }).after(round);
  return round;
}

template <class Real>
double cpu_iteration<Real>::start_block(range vertices, double mean_rank) {
  const Real rank = jumps_.even() ? static_cast<Real>(mean_rank) : 0;
  std::size_t sinks = 0;
  for (const std::size_t v : vertices) {
    if (arc_fractions_.empty()) {
      fraction_[v] = arc_fraction<Real>(out_.degree(static_cast<vertex>(v)));
    }
    sinks += fraction_[v] == 0 ? 1U : 0U;
    rank_[v] = rank;
    share_[v] = rank * fraction_[v];
  }
  double sink_rank = static_cast<double>(sinks) * rank;
  for (const auto [v, weight] : jumps_.within(vertices)) {
    rank_[v] = static_cast<Real>(mean_rank * weight);
    share_[v] = rank_[v] * fraction_[v];
    if (fraction_[v] == 0) sink_rank += rank_[v];
  }
  return sink_rank;
}

template <class Real>
totals<double> cpu_iteration<Real>::update(const arc_tiles::block& block, update_rule<Real> rule) {
  const Real* const fractions =
      arc_fractions_.empty() ? nullptr : arc_fractions_.data() + in_.offsets()[block.rows.start()];
  std::vector<double> received = gather<Real>(block, share_, fractions);

  if (!jumps_.even()) {
    // The base differs by vertex, so the rule is applied here and the loop below only rounds.
    for (double& each : received) each *= rule.damping;
    for (const auto [v, weight] : jumps_.within(block.rows)) {
      received[v - block.rows.start()] += rule.base * weight;
    }
    rule.base = 0;
    rule.damping = 1;
  }

  return add_up<Real>(block.rows, [&, rule](std::size_t v) {
    const Real rank = rule.rank(received[v - block.rows.start()]);
    const Real change = std::abs(rank - rank_[v]);
    const Real fraction = fraction_[v];
    rank_[v] = rank;
    next_share_[v] = rank * fraction;
    return totals<Real>{.sink_rank = fraction == 0 ? rank : 0,
                        .change = change,
                        .moving = rule.is_moving(rank, change) ? Real{1} : 0};
  });
}

template class cpu_iteration<float>;
template class cpu_iteration<double>;

}  // namespace lockstep::graph
