// Local moving in synchronous turns, each a superstep of three stages.
//
//   propose   In parallel, the turn's vertices each find their best community.
//   discount  In parallel, each mover gives up the links that an earlier mover could take from it.
//   commit    In order, each moves if it still gains, given the communities' strengths by then.
//
// The links left after the discount are a lower bound and the strengths are exact, so every move
// raises the modularity. Neighbours cannot swap, a crowd cannot overfill a community, and no
// partition comes twice. The serial stage reads no arcs.

#include "local_moving.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include <lockstep/superstep.hpp>

namespace lockstep::graph::multilevel {
namespace {

template <class Weight>
class mover {
 public:
  mover(workshop<Weight>& shop, const level<Weight>& graph, const turns& schedule,
        std::span<vertex> community)
      : shop_(shop),
        graph_(graph),
        schedule_(schedule),
        community_(community),
        strength_(zeros<Weight>(shop.rt, graph.size())),
        wish_(zeros<vertex>(shop.rt, graph.size())),
        flags_(zeros<std::uint8_t>(shop.rt, graph.size())),
        moves_(schedule.blocks()) {
    for (std::size_t v = 0; v < graph.size(); ++v) strength_[community[v]] += graph.strengths[v];
  }

  bool run() {
    std::size_t turn = 0;
    double gained = 0;  // in this round
    double gained_in_all = 0;

    superstep step(shop_.rt);
    auto proposing = step.for_each("propose", schedule_.blocks(), [&](range blocks) {
      shop_.with_bench([&](bench<Weight>& own) {
        for (std::size_t block : blocks) propose(turn, block, own);
      });
    });
    auto discounting = step.for_each("discount", schedule_.blocks(), [&](range blocks) {
      for (std::size_t block : blocks) discount(block);
    });
    auto committing = step.task("commit", [&] { gained += commit(); });
    discounting.after(proposing);
    committing.after(discounting);

    const auto has_settled = [&] {
      turn = (turn + 1) % turns::count;
      if (turn != 0) return false;
      gained_in_all += gained;
      return std::exchange(gained, 0) <= negligible_gain(gained_in_all);
    };
    step.run_until(has_settled, most_rounds * turns::count);
    return gained_in_all > 0;
  }

 private:
  static constexpr std::size_t most_rounds = 64;

  static constexpr std::uint8_t asleep = 1;  ///< No neighbour has moved since it last chose.
  static constexpr std::uint8_t moving = 2;  ///< It has a wish in this turn.

  struct move {
    vertex who;
    vertex from;
    vertex to;
    Weight strength;
    std::int64_t links;  ///< Its links to the new community, less those to the old.

    explicit operator vertex() const { return who; }
  };

  /// A round that gains no more than this is the last. Rounds cost little on a small level. On a
  /// large one, the coarser levels and the next pass gain more in the same time.
  double negligible_gain(double gained_in_all) const {
    return graph_.is_small() ? 1e-7 : std::max(1e-4, 0.03 * gained_in_all);
  }

  void propose(std::size_t turn, std::size_t block, bench<Weight>& own) {
    const auto is_awake = [this](vertex v) { return flags_[v] == 0; };
    moves_[block].clear();
    graph_.visit_rows(own.choose(schedule_.vertices(turn, block), is_awake), [&](vertex v) {
      const move best = best_move(v, own.links);
      flags_[v] = asleep;
      if (gain_of(best) == 0) return;
      flags_[v] = asleep | moving;
      wish_[v] = best.to;
      moves_[block].push_back(best);
    });
  }

  /// Also wakes the neighbours that a move may unsettle.
  void discount(std::size_t block) {
    const vertex* const targets = graph_.targets;
    std::uint8_t* const all_flags = flags_.data();
    graph_.visit_rows(moves_[block], [&](move& planned) {
      const move m = planned;
      for (std::size_t arc : graph_.arcs(m.who)) {
        const vertex u = targets[arc];
        // Relaxed, as all writers store the same value and the stage's end publishes it.
        const std::atomic_ref flags(all_flags[u]);
        const std::uint8_t seen = flags.load(std::memory_order_relaxed);
        if (seen == 0) continue;
        const bool is_in_target = community_[u] == m.to;
        if ((seen & moving) != 0 && u < m.who) {
          const int losses = int{is_in_target} + int{wish_[u] == m.from};
          planned.links -= losses * as_signed(graph_.weight(arc));
        }
        if ((seen & asleep) != 0 && !is_in_target) {
          flags.store(seen & moving, std::memory_order_relaxed);
        }
      }
    });
  }

  /// Returns a lower bound on the rise in modularity.
  double commit() {
    double gained = 0;
    for (const auto& moves : moves_) {
      for (const move& m : moves) {
        const double gain = gain_of(m);
        flags_[m.who] &= gain > 0 ? asleep : 0;
        if (gain == 0) continue;
        strength_[m.from] -= m.strength;
        strength_[m.to] += m.strength;
        community_[m.who] = m.to;
        gained += gain;
      }
    }
    return 2 * gained / static_cast<double>(graph_.total);
  }

  move best_move(vertex v, tally<Weight>& links) const {
    const vertex* const community = community_.data();
    const Weight* const strength = strength_.data();
    const vertex home = community[v];
    const Weight own = graph_.strengths[v];
    __builtin_prefetch(strength + home);
    links.expect(graph_.degree(v), graph_.size());
    links.add_row(graph_, v, [=](vertex u) { return community[u]; });

    const double share = shop_.expected_share(own);
    const auto score = [share](Weight link, Weight others) {
      return static_cast<double>(as_signed(link)) - share * static_cast<double>(as_signed(others));
    };
    const Weight home_link = links.take(home);
    vertex best = home;
    Weight best_link = home_link;
    double best_score = score(home_link, strength[home] - own);
    // Its own number, if free, names a community in which it would be alone.
    if (best_score < 0 && strength[v] == 0) {
      best = v;
      best_link = 0;
      best_score = 0;
    }
    links.drain([&](vertex other, Weight link) {
      // No score exceeds its link, so most communities' strengths need not be fetched.
      if (score(link, 0) <= best_score || score(link, strength[other]) <= best_score) return;
      best = other;
      best_link = link;
      best_score = score(link, strength[other]);
    });
    return {v, home, best, own, as_signed(best_link) - as_signed(home_link)};
  }

  /// In units of weight. Zero unless it is positive beyond any doubt from rounding.
  double gain_of(const move& m) const {
    constexpr double doubt = 0x1p-48;
    if (m.to == m.from) return 0;
    const std::int64_t crowding =
        as_signed(strength_[m.to]) - as_signed(strength_[m.from] - m.strength);
    const auto links = static_cast<double>(m.links);
    const double gain = links - shop_.expected_share(m.strength) * static_cast<double>(crowding);
    return gain > doubt * std::abs(links) ? gain : 0;
  }

  workshop<Weight>& shop_;
  const level<Weight>& graph_;
  const turns& schedule_;
  std::span<vertex> community_;
  numa_array<Weight> strength_;  ///< Of each community.
  numa_array<vertex> wish_;
  numa_array<std::uint8_t> flags_;
  std::vector<block_requests<move>> moves_;
};

}  // namespace

template <class Weight>
bool move_vertices(workshop<Weight>& shop, const level<Weight>& graph, const turns& schedule,
                   std::span<vertex> community) {
  return mover<Weight>(shop, graph, schedule, community).run();
}

template bool move_vertices(workshop<std::uint32_t>&, const level<std::uint32_t>&, const turns&,
                            std::span<vertex>);
template bool move_vertices(workshop<std::uint64_t>&, const level<std::uint64_t>&, const turns&,
                            std::span<vertex>);

}  // namespace lockstep::graph::multilevel
