#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include <lockstep/graph/cdlp.hpp>
#include <lockstep/graph/generate.hpp>
#include <lockstep/graph/pagerank.hpp>
#include <lockstep/graph/triangles.hpp>

#include "races.hpp"
#include "temporary_file.hpp"

namespace lockstep::bench {
namespace {

using graph::vertex;

/// GAP's `tc` would take self-loops for triangles.
graph::csr_graph without_self_loops(runtime& rt, const graph::csr_graph& whole) {
  std::vector<graph::edge> edges;
  edges.reserve(whole.edge_count());
  for (vertex v = 0; v < whole.vertex_count(); ++v) {
    for (const vertex w : whole.out().neighbours(v)) {
      if (w < v) edges.push_back({v, w});
    }
  }
  return graph::from_edges(rt, whole.vertex_count(), edges, graph::direction::undirected);
}

/// Each member returns the seconds of one whole call, and checks that all find as many triangles.
class triangle_course {
 public:
  triangle_course(const graph_setup& setup, const std::string& recipe)
      : rt_({.workers = setup.workers}),
        graph_(without_self_loops(rt_, graph::generate(rt_, recipe))),
        expected_(graph::count_triangles(rt_, graph_)) {
    if (setup.gap) file_.fill([&](std::ostream& stream) { write_serialized(graph_, stream); });
  }

  double count() {
    std::uint64_t found = 0;
    const double seconds = seconds_for([&] { found = graph::count_triangles(rt_, graph_); });
    agree("count_triangles", found);
    return seconds;
  }

  double lcc() {
    numa_array<double> values;
    const double seconds = seconds_for([&] { values = graph::lcc(rt_, graph_); });
    std::uint64_t corners = 0;
    for (vertex v = 0; v < values.size(); ++v) {
      const auto k = static_cast<double>(graph_.out().degree(v));
      corners += static_cast<std::uint64_t>(std::llround(values[v] * k * (k - 1) / 2));
    }
    agree("lcc", corners / 3);
    return seconds;
  }

  double theirs(const gap_suite& gap) const {
    const child_report report = gap.run("tc", {"-f", file_.path(), "-n1", "-a"});
    // The line after the time reads "N triangles".
    const std::size_t line = report.output.find('\n', report.output.find("Trial Time:"));
    agree("GAP", std::stoull(report.output.substr(line)));
    return report.number_after("Trial Time:");
  }

 private:
  void agree(const char* who, std::uint64_t found) const {
    if (found == expected_) return;
    throw std::runtime_error(fmt::format("{} finds {} triangles, not {}", who, found, expected_));
  }

  runtime rt_;
  graph::csr_graph graph_;
  std::uint64_t expected_;
  temporary_file file_{".sg"};
};

/// Label propagation that sorts each vertex's votes in each round.
std::vector<vertex> sorting_cdlp(runtime& rt, const graph::csr_graph& graph) {
  std::vector<vertex> labels(graph.vertex_count());
  std::iota(labels.begin(), labels.end(), 0);
  for (std::size_t round = 0; round < graph::cdlp_options{}.iterations; ++round) {
    std::vector<vertex> next = labels;
    rt.for_each(labels.size(), [&](range chunk) {
      std::vector<vertex> votes;
      for (const std::size_t v : chunk) {
        votes.clear();
        for (const vertex w : graph.out().neighbours(static_cast<vertex>(v))) {
          votes.push_back(labels[w]);
        }
        std::sort(votes.begin(), votes.end());
        for (std::size_t i = 0, most = 0; i + most < votes.size(); ++i) {
          for (; i + most < votes.size() && votes[i + most] == votes[i]; ++most) next[v] = votes[i];
        }
      }
    });
    labels = std::move(next);
  }
  return labels;
}

std::vector<contender> cdlp_field(const graph_setup& setup, const std::string& recipe) {
  const auto rt = std::make_shared<runtime>(runtime_options{.workers = setup.workers});
  const graph::csr_graph input = graph::generate(*rt, recipe);
  const auto expected = std::make_shared<std::vector<vertex>>(sorting_cdlp(*rt, input));
  const auto ours = [=] {
    graph::cdlp_result result;
    const double seconds = seconds_for([&] { result = graph::cdlp(*rt, input); });
    if (std::ranges::equal(result.labels, *expected)) return seconds;
    throw std::runtime_error("cdlp's labels differ from the plain loop's");
  };
  const auto plain = [=] { return seconds_for([&] { sorting_cdlp(*rt, input); }); };
  return {{.name = "lockstep", .measure = ours}, {.name = "plain loop", .measure = plain}};
}

/// What weights and sources add to a whole call of twenty rounds.
std::vector<contender> pagerank_kinds(const graph_setup& setup, const std::string& recipe) {
  const auto rt = std::make_shared<runtime>(runtime_options{.workers = setup.workers});
  const auto ranking = [rt](const graph::csr_graph& input, std::vector<graph::teleport> sources) {
    return [rt, input,
            options = graph::pagerank_options{.iterations = 20, .sources = std::move(sources)}] {
      numa_array<float> ranks;
      const double seconds = seconds_for([&] { ranks = pagerank(*rt, input, options).values; });
      const double total = std::accumulate(ranks.begin(), ranks.end(), 0.0);
      if (std::abs(total - 1) < 1e-4) return seconds;
      throw std::runtime_error(fmt::format("the ranks add up to {}", total));
    };
  };
  const graph::csr_graph plain = graph::generate(*rt, recipe);
  return {{.name = "plain", .measure = ranking(plain, {})},
          {.name = "personalised", .measure = ranking(plain, {{plain.out().targets().front()}})},
          {.name = "weighted",
           .measure = ranking(graph::generate(*rt, recipe, {.weighted = true}), {})}};
}

}  // namespace

std::vector<race> clustering_races(const graph_setup& setup, const std::string& recipe) {
  const auto triangle_field = [=] {
    const auto track = std::make_shared<triangle_course>(setup, recipe);
    std::vector<contender> field{{.name = "lockstep", .measure = [=] { return track->count(); }},
                                 {.name = "lockstep lcc", .measure = [=] { return track->lcc(); }}};
    if (setup.gap) {
      field.push_back({.name = "GAP tc",
                       .measure = [track, gap = *setup.gap] { return track->theirs(gap); },
                       .target = 0.95});
    }
    return field;
  };
  // The others take seconds on the random graphs.
  const int rounds = recipe.starts_with("grid") ? 15 : 3;
  return {
      {.name = "triangles/" + recipe, .line_up = triangle_field, .rounds = rounds},
      {.name = "cdlp/" + recipe, .line_up = [=] { return cdlp_field(setup, recipe); }, .rounds = 3},
      {.name = "pagerank-kinds/" + recipe,
       .line_up = [=] { return pagerank_kinds(setup, recipe); },
       .rounds = 5}};
}

}  // namespace lockstep::bench
