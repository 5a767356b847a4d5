#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <numeric>
#include <random>
#include <stdexcept>

#include <fmt/core.h>

#include <lockstep/graph/bfs.hpp>
#include <lockstep/graph/generate.hpp>
#include <lockstep/graph/sssp.hpp>
#include <lockstep/graph/wcc.hpp>

#include "races.hpp"
#include "temporary_file.hpp"

namespace lockstep::bench {
namespace {

enum class walk_kind { bfs, sssp, wcc };

/// Whether each vertex's length is the least that its neighbours offer. With positive weights, only
/// the shortest paths' are.
template <class Length, class Weights>
bool are_shortest(runtime& rt, const graph::csr_graph& graph, graph::vertex source, Length length,
                  const Weights& weights) {
  const auto count_wrong = [&](range block) {
    std::size_t wrong = 0;
    for (auto v = static_cast<graph::vertex>(block.start()); v < block.stop(); ++v) {
      double least = v == source ? 0 : std::numeric_limits<double>::infinity();
      for (const std::size_t arc : graph.in().arcs(v)) {
        least = std::min(least, length(graph.in().targets()[arc]) + weights[arc]);
      }
      wrong += least != length(v);
    }
    return wrong;
  };
  return rt.reduce(graph.vertex_count(), 0, sum, count_wrong) == 0;
}

std::vector<graph::vertex> serial_components(const graph::csr_graph& graph) {
  std::vector<graph::vertex> parents(graph.vertex_count());
  std::iota(parents.begin(), parents.end(), 0U);
  const auto root = [&](graph::vertex v) {
    while (parents[v] != v) v = parents[v] = parents[parents[v]];
    return v;
  };
  for (graph::vertex v = 0; v < parents.size(); ++v) {
    for (const graph::vertex u : graph.out().neighbours(v)) {
      const graph::vertex a = root(u);
      const graph::vertex b = root(v);
      parents[std::max(a, b)] = std::min(a, b);
    }
  }
  for (graph::vertex v = 0; v < parents.size(); ++v) parents[v] = root(v);
  return parents;
}

/// One graph and one algorithm. In a round, both contenders repeat the whole call from that round's
/// source, and the quickest counts, so that neither pays for cold caches or memory.
class walk_course {
 public:
  walk_course(const graph_setup& setup, const std::string& recipe, walk_kind kind)
      : rt_({.workers = setup.workers}),
        graph_(graph::generate(rt_, recipe, {.weighted = kind == walk_kind::sssp})),
        kind_(kind),
        trials_(kind == walk_kind::sssp ? 2 : 4),
        file_(kind == walk_kind::sssp ? ".wsg" : ".sg") {
    if (kind == walk_kind::wcc) components_ = serial_components(graph_);
    if (!setup.gap) return;
    file_.fill([&](std::ostream& stream) {
      (kind == walk_kind::sssp ? write_serialized_with_weights : write_serialized)(graph_, stream);
    });
  }

  double ours(std::size_t round) {
    const graph::vertex source = source_of(round);
    if (kind_ == walk_kind::bfs) {
      const auto [seconds, found] = quickest([&] { return graph::bfs(rt_, graph_, source); });
      const auto depth = [&depths = found.depths](graph::vertex v) {
        return depths[v] == graph::unreached ? std::numeric_limits<double>::infinity() : depths[v];
      };
      require(are_shortest(rt_, graph_, source, depth, graph::unit_weights{}), "Lockstep");
      return seconds;
    }
    if (kind_ == walk_kind::sssp) {
      const auto [seconds, found] = quickest([&] { return graph::sssp(rt_, graph_, source); });
      const auto distance = [&all = found.distances](graph::vertex v) { return all[v]; };
      require(are_shortest(rt_, graph_, source, distance, graph_.in().weights()), "Lockstep");
      return seconds;
    }
    const auto [seconds, found] = quickest([&] { return graph::wcc(rt_, graph_); });
    require(std::ranges::equal(found.labels, components_), "Lockstep");
    return seconds;
  }

  /// GAP shows only a count of vertices or components, so that is what is checked.
  double theirs(const gap_suite& gap, std::size_t round, int delta) {
    const graph::vertex source = source_of(round);
    std::vector<std::string> arguments{
        "-f", file_.path(), "-a", "-n", std::to_string(trials_), "-r", std::to_string(source)};
    if (kind_ == walk_kind::sssp) arguments.insert(arguments.end(), {"-d", std::to_string(delta)});

    const bool is_wcc = kind_ == walk_kind::wcc;
    const bool is_bfs = kind_ == walk_kind::bfs;
    const child_report report = gap.run(is_wcc ? "cc" : is_bfs ? "bfs" : "sssp", arguments);
    const double shown = report.number_after(is_wcc   ? "There are"
                                             : is_bfs ? "Tree has"
                                                      : "reaches");
    const std::size_t expected =
        is_wcc ? graph::wcc(rt_, graph_).count : graph::bfs(rt_, graph_, source).reached;
    require(shown == static_cast<double>(expected), "GAP");
    return quickest_trial(report);
  }

  /// Doubles GAP's delta until it is clearly past its best.
  int best_delta(const gap_suite& gap) {
    int best = 1;
    double least = theirs(gap, 0, best);
    for (int delta = 2; delta <= 4096; delta *= 2) {
      const double seconds = theirs(gap, 0, delta);
      if (seconds > 1.5 * least) break;
      if (seconds < least) best = delta;
      least = std::min(least, seconds);
    }
    return best;
  }

 private:
  /// Like GAP's own sources, it is drawn from the vertices that have an edge.
  graph::vertex source_of(std::size_t round) const {
    for (std::mt19937_64 random(round);;) {
      const auto v = static_cast<graph::vertex>(random() % graph_.vertex_count());
      if (graph_.out().degree(v) != 0) return v;
    }
  }

  template <class Call>
  auto quickest(const Call& call) const -> std::pair<double, decltype(call())> {
    double least = std::numeric_limits<double>::infinity();
    decltype(call()) result;
    for (int trial = 0; trial < trials_; ++trial) {
      result = {};
      least = std::min(least, seconds_for([&] { result = call(); }));
    }
    return {least, std::move(result)};
  }

  static void require(bool is_right, const char* who) {
    if (!is_right) throw std::runtime_error(fmt::format("{} gave a wrong answer", who));
  }

  runtime rt_;
  graph::csr_graph graph_;
  walk_kind kind_;
  int trials_;
  temporary_file file_;
  std::vector<graph::vertex> components_;
};

race walk_race(const graph_setup& setup, const char* name, walk_kind kind,
               const std::string& recipe) {
  const auto line_up = [=] {
    const auto track = std::make_shared<walk_course>(setup, recipe, kind);
    std::vector<contender> field{{.name = "lockstep", .measure = [track, round = 0U]() mutable {
                                    return track->ours(round++);
                                  }}};
    if (setup.gap) {
      const int delta = kind == walk_kind::sssp ? track->best_delta(*setup.gap) : 0;
      field.push_back(
          {.name = delta != 0 ? fmt::format("GAP, delta {}", delta) : "GAP",
           .measure = [track, gap = *setup.gap, delta,
                       round = 0U]() mutable { return track->theirs(gap, round++, delta); },
           .target = 0.95});
    }
    return field;
  };
  return {.name = fmt::format("{}/{}", name, recipe), .line_up = line_up, .rounds = 9};
}

}  // namespace

std::vector<race> traversal_races(const graph_setup& setup, const std::string& recipe) {
  return {walk_race(setup, "bfs", walk_kind::bfs, recipe),
          walk_race(setup, "sssp", walk_kind::sssp, recipe),
          walk_race(setup, "wcc", walk_kind::wcc, recipe)};
}

}  // namespace lockstep::bench
