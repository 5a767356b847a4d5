// Both loaders run as fresh processes, on a file that is in the page cache.

#include <memory>
#include <stdexcept>

#include <fmt/core.h>

#include <lockstep/graph/load.hpp>

#include "edge_list_file.hpp"
#include "races.hpp"

namespace lockstep::bench {
namespace {

/// An edge list on disk. Each member returns the cost of one checked load.
class edge_file {
 public:
  edge_file(const std::string& recipe, bool directed, unit measured)
      : directed_(directed), measured_(measured), file_(recipe) {}

  double ours(std::size_t workers) const {
    const child_report report =
        run_child({own_program(), std::string(load_mode), file_.path(),
                   directed_ ? "directed" : "undirected", std::to_string(workers)});
    check("Lockstep", report.number_after("Edges:"));
    return measured_ == unit::bytes ? report.peak_bytes() : report.number_after("Seconds:");
  }

  double theirs(const gap_suite& gap) const {
    const child_report report = gap.run("pr_spmv", {directed_ ? "-f" : "-sf", file_.path(), "-n0"});
    check("GAP", report.number_after("nodes and"));
    if (measured_ == unit::bytes) return report.peak_bytes();
    return report.number_after("Read Time:") + report.number_after("Build Time:");
  }

 private:
  void check(const char* who, double edges) const {
    if (edges == static_cast<double>(file_.edge_count())) return;
    throw std::runtime_error(
        fmt::format("{} read {} edges, not {}", who, edges, file_.edge_count()));
  }

  bool directed_;
  unit measured_;
  edge_list_file file_;
};

race load_race(const graph_setup& setup, const std::string& recipe, bool directed, unit measured) {
  const bool timed = measured == unit::seconds;
  const auto line_up = [=] {
    const auto file = std::make_shared<edge_file>(recipe, directed, measured);
    std::vector<contender> field{
        {.name = "lockstep", .measure = [=] { return file->ours(setup.workers); }}};
    if (setup.gap) {
      field.push_back({.name = "GAP",
                       .measure = [file, gap = *setup.gap] { return file->theirs(gap); },
                       .target = timed ? 3 : 1 / 1.5});
    }
    return field;
  };
  return {.name = fmt::format("load/{}/{}/{}", recipe, directed ? "directed" : "undirected",
                              timed ? "time" : "memory"),
          .line_up = line_up,
          .rounds = timed ? 5 : 1,
          .unit = measured};
}

}  // namespace

std::vector<race> load_races(const graph_setup& setup, const std::string& recipe) {
  std::vector<race> races;
  for (const bool directed : {true, false}) {
    for (const unit measured : {unit::seconds, unit::bytes}) {
      races.push_back(load_race(setup, recipe, directed, measured));
    }
  }
  return races;
}

int load_main(char** arguments) {
  const auto direction = std::string_view(arguments[1]) == "directed"
                             ? graph::direction::directed
                             : graph::direction::undirected;
  runtime rt({.workers = std::stoul(arguments[2])});
  std::optional<graph::csr_graph> loaded;
  const double seconds =
      seconds_for([&] { loaded = graph::load(rt, arguments[0], {.direction = direction}); });
  fmt::print("Seconds: {}\nEdges: {}\n", seconds, loaded ? loaded->edge_count() : 0);
  return 0;
}

}  // namespace lockstep::bench
