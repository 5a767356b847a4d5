// Leiden's refinement, in one round of synchronous turns. Every vertex starts alone. In its turn,
// if it still is, it chooses the best part that it has a link to within its community; the choices
// are then granted in order. Only a lone vertex ever moves, so a part never loses what holds it
// together, and a link that was seen when choosing can only have grown.

#include "refinement.hpp"

#include <cstdint>
#include <vector>

#include <lockstep/superstep.hpp>

namespace lockstep::graph::multilevel {
namespace {

template <class Weight>
class refiner {
 public:
  refiner(workshop<Weight>& shop, const level<Weight>& graph, const turns& schedule,
          std::span<const vertex> community, std::span<vertex> part)
      : shop_(shop),
        graph_(graph),
        schedule_(schedule),
        community_(community),
        part_(part),
        strength_(zeros<Weight>(shop.rt, graph.size())),
        choices_(schedule.blocks()) {
    shop.rt.for_each(graph.size(), [&](range vertices) {
      for (std::size_t v : vertices) {
        part_[v] = static_cast<vertex>(v);
        strength_[v] = graph.strengths[v];
      }
    });
  }

  void run() {
    std::size_t turn = 0;

    superstep step(shop_.rt);
    auto choosing = step.for_each("choose", schedule_.blocks(), [&](range blocks) {
      shop_.with_bench([&](bench<Weight>& own) {
        for (std::size_t block : blocks) choose(turn, block, own);
      });
    });
    step.task("grant", [&] { grant(); }).after(choosing);
    step.run_until([&] { return ++turn == turns::count; }, turns::count);
  }

 private:
  struct choice {
    vertex who;
    vertex part;
    Weight link;
  };

  void choose(std::size_t turn, std::size_t block, bench<Weight>& own) {
    const auto may_move = [this](vertex v) { return is_alone(v); };
    choices_[block].clear();
    graph_.visit_rows(own.choose(schedule_.vertices(turn, block), may_move), [&](vertex v) {
      const choice best = best_choice(v, own.links);
      if (best.part != v) choices_[block].push_back(best);
    });
  }

  void grant() {
    for (const auto& choices : choices_) {
      for (const auto [v, chosen, link] : choices) {
        // The chosen vertex may have been alone, and have joined another part in this turn.
        const vertex part = part_[chosen];
        if (!is_alone(v) || gain_of(v, part, link) <= 0) continue;
        part_[v] = part;
        strength_[part] += strength_[v];
      }
    }
  }

  /// Until the vertex's own choice is granted. Whoever joins it has a link, and so adds strength.
  bool is_alone(vertex v) const { return strength_[v] == graph_.strengths[v]; }

  double gain_of(vertex v, vertex part, Weight link) const {
    return static_cast<double>(as_signed(link)) -
           shop_.expected_share(graph_.strengths[v]) *
               static_cast<double>(as_signed(strength_[part]));
  }

  choice best_choice(vertex v, tally<Weight>& links) const {
    const vertex* const community = community_.data();
    const vertex* const part = part_.data();
    links.expect(graph_.degree(v), graph_.size());
    const range row = graph_.arcs(v);
    const vertex* const targets = graph_.targets + row.start();
    const vertex home = community[v];
    for_each_passing(
        row.size(), [=](std::size_t i) { return community[targets[i]] == home; },
        [&](std::size_t i) { links.add(part[targets[i]], graph_.weight(row.start() + i)); });
    links.take(v);

    choice best{v, v, 0};
    double best_gain = 0;
    links.drain([&](vertex other, Weight link) {
      const double gain = gain_of(v, other, link);
      if (gain <= best_gain) return;
      best = {v, other, link};
      best_gain = gain;
    });
    return best;
  }

  workshop<Weight>& shop_;
  const level<Weight>& graph_;
  const turns& schedule_;
  std::span<const vertex> community_;
  std::span<vertex> part_;
  numa_array<Weight> strength_;  ///< Of each part.
  std::vector<block_requests<choice>> choices_;
};

}  // namespace

template <class Weight>
numa_array<vertex> refine(workshop<Weight>& shop, const level<Weight>& graph, const turns& schedule,
                          std::span<const vertex> community) {
  numa_array<vertex> part = zeros<vertex>(shop.rt, graph.size());
  refiner<Weight>(shop, graph, schedule, community, part).run();
  return part;
}

template numa_array<vertex> refine(workshop<std::uint32_t>&, const level<std::uint32_t>&,
                                   const turns&, std::span<const vertex>);
template numa_array<vertex> refine(workshop<std::uint64_t>&, const level<std::uint64_t>&,
                                   const turns&, std::span<const vertex>);

}  // namespace lockstep::graph::multilevel
