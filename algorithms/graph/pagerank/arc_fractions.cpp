#include "arc_fractions.hpp"

#include <algorithm>
#include <vector>

#include "../scratch_pool.hpp"
#include "weight_total.hpp"

namespace lockstep::graph {

template <class Real>
numa_array<Real> weighted_fractions(runtime& rt, const csr_graph& graph, const arc_tiles& tiles,
                                    std::span<Real> passes_on) {
  const adjacency& out = graph.out();
  const adjacency& in = graph.in();

  numa_array<weight_total> totals(rt, graph.vertex_count(), {.pages = page_placement::interleaved});
  const auto add_weights = [&](range vertices) {
    out.weights().visit([&](auto weights) {
      for (const std::size_t v : vertices) {
        totals[v] = weight_total::of(out.arcs(static_cast<vertex>(v)),
                                     [&](std::size_t arc) -> double { return weights[arc]; });
        passes_on[v] = totals[v].is_zero() ? 0 : 1;
      }
    });
  };
  rt.for_each(graph.vertex_count(), add_weights,
              {.cost_before = [&](std::size_t v) { return out.offsets()[v] + v; }});

  numa_array<Real> fractions(rt, in.targets().size(), {.pages = page_placement::on_demand});
  scratch_pool<std::vector<Real>> pool;
  const auto sources = in.targets();
  constexpr std::size_t lead = 64;  // arcs; too few divisions are in flight to hide a cache miss
  const auto divide_block = [&](range b) {
    const arc_tiles::block& block = tiles.blocks()[b.start()];
    const range arcs(in.offsets()[block.rows.start()], in.offsets()[block.rows.stop()]);
    pool.with([&](std::vector<Real>& by_row) {
      by_row.resize(arcs.size());
      in.weights().visit([&](auto weights) {
        for (const std::size_t arc : arcs) {
          __builtin_prefetch(&totals[sources[std::min(arc + lead, arcs.stop() - 1)]]);
          by_row[arc - arcs.start()] =
              static_cast<Real>(totals[sources[arc]].fraction(weights[arc]));
        }
      });
      arrange_by_run<Real>(in, block, by_row, fractions.data() + arcs.start());
    });
  };
  rt.for_each(tiles.blocks().size(), divide_block, {.grain = 1});
  return fractions;
}

template numa_array<float> weighted_fractions(runtime&, const csr_graph&, const arc_tiles&,
                                              std::span<float>);
template numa_array<double> weighted_fractions(runtime&, const csr_graph&, const arc_tiles&,
                                               std::span<double>);

}  // namespace lockstep::graph
