#include "first_level.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace lockstep::graph::multilevel {
namespace {

/// Multiplies by a power of two that may itself be beyond the range of a double.
class power_of_two {
 public:
  explicit power_of_two(int exponent)
      : first_(std::ldexp(1.0, exponent / 2)), second_(std::ldexp(1.0, exponent - exponent / 2)) {}

  double times(double value) const { return value * first_ * second_; }

 private:
  double first_;
  double second_;
};

/// Brings the arcs' total between 2^59 and 2^60. Counting each twice and rounding each up then
/// leaves it below 2^62.
power_of_two wide_scale(runtime& rt, const csr_graph& graph) {
  const double greatest = graph.weight_summary().max;
  if (greatest == 0 || graph.edge_count() == 0) return power_of_two(0);

  const power_of_two to_unit(-std::ilogb(greatest));
  const double total = rt.reduce(graph.out().targets().size(), 0.0, sum, [&](range arcs) {
    double part = 0;
    for (std::size_t arc : arcs) part += to_unit.times(graph.out().weights()[arc]);
    return part;
  });
  return power_of_two(59 - std::ilogb(total) - std::ilogb(greatest));
}

/// A vertex's row is its out-arcs and then its in-arcs.
template <class Weight>
void join_directions(runtime& rt, const csr_graph& graph, level<Weight>& made) {
  auto& arcs_before = made.owned.arcs_before;
  auto& targets = made.owned.arcs.targets;
  arcs_before = zeros<std::uint64_t>(rt, graph.vertex_count() + 1);
  targets = zeros<vertex>(rt, 2 * graph.out().targets().size());
  for (std::size_t v = 0; v < arcs_before.size(); ++v) {
    arcs_before[v] = graph.out().offsets()[v] + graph.in().offsets()[v];
  }
  const auto copy_rows = [&](range rows) {
    for (std::size_t row : rows) {
      const auto v = static_cast<vertex>(row);
      vertex* next = targets.data() + arcs_before[v];
      next = std::ranges::copy(graph.out().neighbours(v), next).out;
      std::ranges::copy(graph.in().neighbours(v), next);
    }
  };
  rt.for_each(graph.vertex_count(), copy_rows, by_arcs(arcs_before));
  made.arcs_before = arcs_before;
  made.targets = targets.data();
}

template <class Weight>
void convert_weights(runtime& rt, const csr_graph& graph, level<Weight>& made) {
  const power_of_two scale = sizeof(Weight) == 8 ? wide_scale(rt, graph) : power_of_two(0);
  made.owned.arcs.weights = zeros<Weight>(rt, made.arcs_before.back());
  made.weights = made.owned.arcs.weights.data();
  const auto convert_rows = [&](range rows) {
    Weight* next = made.owned.arcs.weights.data() + made.arcs_before[rows.start()];
    const auto append = [&](const adjacency& lists, std::size_t v) {
      for (std::size_t arc : lists.arcs(static_cast<vertex>(v))) {
        const double scaled = scale.times(lists.weights()[arc]);
        const auto whole = static_cast<std::int64_t>(scaled);
        *next++ = static_cast<Weight>(whole + (static_cast<double>(whole) < scaled ? 1 : 0));
      }
    };
    for (std::size_t v : rows) {
      append(graph.out(), v);
      if (graph.directed()) append(graph.in(), v);
    }
  };
  rt.for_each(made.size(), convert_rows, by_arcs(made.arcs_before));
}

}  // namespace

bool fits_narrow_weights(const csr_graph& graph) {
  const weight_summary& weights = graph.weight_summary();
  return weights.whole && 2 * static_cast<double>(graph.edge_count()) * weights.max <=
                              std::numeric_limits<std::uint32_t>::max();
}

template <class Weight>
level<Weight> first_level(runtime& rt, const csr_graph& graph) {
  level<Weight> made;
  made.arcs_before = graph.out().offsets();
  made.targets = graph.out().targets().data();
  if (graph.directed()) join_directions(rt, graph, made);
  made.starts = made.arcs_before.data();
  if (graph.weighted()) convert_weights(rt, graph, made);

  // A directed self-loop is already there twice, as an out-arc and as an in-arc.
  const bool doubles_loops = !graph.directed() && graph.self_loop_count() != 0;
  made.strengths = zeros<Weight>(rt, made.size());
  const auto add_rows = [&](range rows) {
    Weight part = 0;
    for (std::size_t v : rows) {
      auto strength = static_cast<Weight>(made.degree(v));
      if (graph.weighted() || doubles_loops) {
        strength = 0;
        for (std::size_t arc : made.arcs(v)) {
          strength += made.weight(arc) * (doubles_loops && made.targets[arc] == v ? 2U : 1U);
        }
      }
      part += made.strengths[v] = strength;
    }
    return part;
  };
  made.total = rt.reduce(made.size(), Weight{0}, sum, add_rows, by_arcs(made.arcs_before));
  return made;
}

template level<std::uint32_t> first_level(runtime&, const csr_graph&);
template level<std::uint64_t> first_level(runtime&, const csr_graph&);

}  // namespace lockstep::graph::multilevel
