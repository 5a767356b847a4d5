#include <cmath>
#include <memory>
#include <sstream>
#include <stdexcept>

#include <fmt/core.h>

#include <lockstep/graph/generate.hpp>
#include <lockstep/graph/pagerank.hpp>

#include "plain_pagerank.hpp"
#include "races.hpp"
#include "temporary_file.hpp"

namespace lockstep::bench {
namespace {

constexpr std::size_t iterations = 20;

// The others add up a hub's arcs in float, and so are held to less than Lockstep is.
constexpr double our_accuracy = 1e-4;
constexpr double their_accuracy = 1e-2;

void check(const char* who, std::size_t vertex, double value, double expected, double accuracy) {
  if (std::abs(value - expected) <= accuracy * expected) return;
  throw std::runtime_error(
      fmt::format("{} gives vertex {} the rank {}, not {}", who, vertex, value, expected));
}

/// One graph with its right answers. Each member returns the seconds of one checked run.
class course {
 public:
  course(const graph_setup& setup, const std::string& recipe)
      : rt_({.workers = setup.workers}),
        graph_(graph::generate(rt_, recipe)),
        expected_(plain_pagerank<double>(rt_, graph_, iterations, sinks::spread)) {
    if (!setup.gap) return;
    expected_of_gap_ = plain_pagerank<double>(rt_, graph_, iterations, sinks::leak);
    file_.fill([&](std::ostream& stream) { write_serialized(graph_, stream); });
  }

  double ours(bool with_preparation) {
    graph::pagerank_result<float> result;
    const double whole_call =
        seconds_for([&] { result = graph::pagerank(rt_, graph_, {.iterations = iterations}); });
    check_all("Lockstep", result.values, our_accuracy);
    return with_preparation ? whole_call : result.run_seconds;
  }

  double plain() {
    numa_array<float> values;
    const double seconds = seconds_for(
        [&] { values = plain_pagerank<float>(rt_, graph_, iterations, sinks::spread); });
    check_all("the plain loop", values, their_accuracy);
    return seconds;
  }

  double theirs(const gap_suite& gap) const {
    const child_report report = gap.run(
        "pr_spmv", {"-f", file_.path(), "-i", std::to_string(iterations), "-t", "0", "-n1", "-a"});
    const double seconds = report.number_after("Trial Time:");

    // GAP shows only its top five, as "vertex:rank" lines after the time.
    std::istringstream top(
        report.output.substr(report.output.find('\n', report.output.find("Trial Time:"))));
    std::size_t checked = 0;
    std::size_t vertex = 0;
    char colon = 0;
    for (double value = 0; top >> vertex >> colon >> value && vertex < expected_.size();
         ++checked) {
      check("GAP", vertex, value, expected_of_gap_[vertex], their_accuracy);
    }
    if (checked == 0) throw std::runtime_error("GAP showed no ranks:\n" + report.output);
    return seconds;
  }

 private:
  void check_all(const char* who, const numa_array<float>& values, double accuracy) const {
    for (std::size_t v = 0; v < expected_.size(); ++v) {
      check(who, v, values[v], expected_[v], accuracy);
    }
  }

  runtime rt_;
  graph::csr_graph graph_;
  numa_array<double> expected_;
  numa_array<double> expected_of_gap_;
  temporary_file file_{".sg"};
};

race pagerank_race(const graph_setup& setup, const std::string& recipe, bool with_preparation,
                   double target) {
  const auto line_up = [=] {
    const auto track = std::make_shared<course>(setup, recipe);
    std::vector<contender> field{
        {.name = "lockstep", .measure = [=] { return track->ours(with_preparation); }},
        {.name = "plain loop", .measure = [=] { return track->plain(); }}};
    if (setup.gap) {
      field.push_back({.name = "GAP pr_spmv",
                       .measure = [track, gap = *setup.gap] { return track->theirs(gap); },
                       .target = target});
    }
    return field;
  };
  return {.name = fmt::format("pagerank/{}/{}", recipe, with_preparation ? "prepare+run" : "run"),
          .line_up = line_up,
          .rounds = 9};
}

}  // namespace

std::vector<race> pagerank_races(const graph_setup& setup, const std::string& recipe,
                                 double run_target) {
  return {pagerank_race(setup, recipe, false, run_target), pagerank_race(setup, recipe, true, 1)};
}

}  // namespace lockstep::bench
