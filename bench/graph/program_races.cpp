#include <cmath>
#include <memory>
#include <stdexcept>

#include <fmt/core.h>

#include <lockstep/graph/generate.hpp>
#include <lockstep/graph/pagerank.hpp>

#include "../../apps/examples/vertex_pagerank.hpp"
#include "plain_pagerank.hpp"
#include "races.hpp"

namespace lockstep::bench {
namespace {

/// One graph with its right ranks. Each member returns the seconds of one checked run.
class program_course {
 public:
  program_course(const graph_setup& setup, const std::string& recipe)
      : rt_({.workers = setup.workers}),
        graph_(graph::generate(rt_, recipe)),
        expected_(plain_pagerank<double>(rt_, graph_, rounds, sinks::spread)) {}

  double example() {
    numa_array<float> ranks;
    const double seconds = seconds_for([&] { ranks = vertex_pagerank(rt_, graph_, rounds); });
    check_ranks("the vertex program", ranks);
    return seconds;
  }

  double tuned(bool with_preparation) {
    graph::pagerank_result<float> result;
    const double whole_call =
        seconds_for([&] { result = graph::pagerank(rt_, graph_, {.iterations = rounds}); });
    check_ranks("graph::pagerank", result.values);
    return with_preparation ? whole_call : result.run_seconds;
  }

 private:
  static constexpr std::size_t rounds = 20;

  void check_ranks(const char* who, const numa_array<float>& ranks) const {
    for (std::size_t v = 0; v < expected_.size(); ++v) {
      if (std::abs(ranks[v] - expected_[v]) <= 1e-4 * expected_[v]) continue;
      throw std::runtime_error(
          fmt::format("{} gives vertex {} the rank {}, not {}", who, v, ranks[v], expected_[v]));
    }
  }

  runtime rt_;
  graph::csr_graph graph_;
  numa_array<double> expected_;
};

}  // namespace

std::vector<race> program_races(const graph_setup& setup, const std::string& recipe) {
  const auto line_up = [=] {
    constexpr double within_three_times = 1.0 / 3;
    const auto track = std::make_shared<program_course>(setup, recipe);
    return std::vector<contender>{
        {.name = "vertex program", .measure = [=] { return track->example(); }},
        {.name = "tuned, run",
         .measure = [=] { return track->tuned(false); },
         .target = within_three_times},
        {.name = "tuned, prepare+run",
         .measure = [=] { return track->tuned(true); },
         .target = within_three_times}};
  };
  return {{.name = "vertex-program/" + recipe, .line_up = line_up, .rounds = 9}};
}

}  // namespace lockstep::bench
