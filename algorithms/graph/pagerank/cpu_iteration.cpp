#include "cpu_iteration.hpp"

#include <cmath>
#include <vector>

#include <lockstep/operations.hpp>

#include "gather.hpp"

namespace lockstep::graph {

template <class Real>
cpu_iteration<Real>::cpu_iteration(runtime& rt, const csr_graph& graph)
    : out_(graph.out()),
      tiles_(rt, graph.in()),
      rank_(rt, graph.vertex_count(), {.pages = page_placement::on_demand}),
      fraction_(rt, graph.vertex_count(), {.pages = page_placement::on_demand}),
      share_(rt, graph.vertex_count(), {.pages = page_placement::interleaved}),
      next_share_(rt, graph.vertex_count(), {.pages = page_placement::interleaved}) {}

// By block, so that the worker that will update a vertex is the first to touch its pages.
template <class Real>
double cpu_iteration<Real>::start(runtime& rt, double rank) {
  const auto blocks = tiles_.blocks();
  const auto one = [&](range b) {
    return start_block(blocks[b.start()].rows, static_cast<Real>(rank));
  };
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
double cpu_iteration<Real>::start_block(range vertices, Real rank) {
  std::size_t sinks = 0;
  for (const std::size_t v : vertices) {
    const std::size_t degree = out_.degree(static_cast<vertex>(v));
    sinks += degree == 0 ? 1 : 0;
    fraction_[v] = arc_fraction<Real>(degree);
    rank_[v] = rank;
    share_[v] = rank * fraction_[v];
  }
  return static_cast<double>(sinks) * rank;
}

template <class Real>
totals<double> cpu_iteration<Real>::update(const arc_tiles::block& block, update_rule<Real> rule) {
  const std::vector<double> received = gather<Real>(block, share_);

  return add_up<Real>(block.rows, [&, rule](std::size_t v) {
    const Real rank = rule.rank(received[v - block.rows.start()]);
    const Real change = std::abs(rank - rank_[v]);
    const Real fraction = fraction_[v];
    rank_[v] = rank;
    next_share_[v] = rank * fraction;
    return totals<Real>{.sink_rank = fraction == 0 ? rank : 0,
                        .change = change,
                        .moving = rule.is_moving(rank, change) ? 1U : 0U};
  });
}

template class cpu_iteration<float>;
template class cpu_iteration<double>;

}  // namespace lockstep::graph
