#include <cstdio>
#include <fstream>
#include <memory>
#include <optional>
#include <stdexcept>
#include <utility>

#include <fmt/core.h>

#include <lockstep/graph/communities.hpp>
#include <lockstep/graph/generate.hpp>

#include "races.hpp"
#include "temporary_file.hpp"

namespace lockstep::bench {
namespace {

/// One method on one graph. Each contender's labels are scored by the same function, and the scores
/// are shown when a round has both.
class community_course {
 public:
  community_course(const graph_setup& setup, std::string method, const std::string& recipe)
      : rt_({.workers = setup.workers}),
        graph_(graph::generate(rt_, recipe)),
        method_(std::move(method)),
        recipe_(recipe),
        python_(setup.python) {
    if (python_) file_.fill([&](std::ostream& stream) { write_serialized(graph_, stream); });
  }

  double ours() {
    const auto detect = method_ == "leiden" ? graph::leiden : graph::louvain;
    graph::community_result result;
    const double seconds = seconds_for([&] { result = detect(rt_, graph_, {}); });
    our_score_ = graph::modularity(rt_, graph_, result.labels);
    if (our_score_ != result.modularity) throw std::runtime_error("Lockstep misstates its score");
    show_scores();
    return seconds;
  }

  double theirs(const std::string& python) {
    const temporary_file saved(".labels");
    const child_report report =
        run_child({"env", "OMP_PLACES=cores", "OMP_PROC_BIND=close",
                   "GLIBC_TUNABLES=glibc.malloc.hugetlb=1", python, LOCKSTEP_COMMUNITIES_PEER,
                   method_, std::to_string(rt_.workers()), file_.path(), saved.path()});

    std::vector<graph::vertex> labels(graph_.vertex_count());
    std::ifstream stream(saved.path(), std::ios::binary);
    stream.read(reinterpret_cast<char*>(labels.data()),
                static_cast<std::streamsize>(labels.size() * sizeof(graph::vertex)));
    if (!stream) throw std::runtime_error("NetworKit left vertices without a label");
    their_score_ = graph::modularity(rt_, graph_, labels);
    show_scores();
    return report.number_after("Seconds:");
  }

 private:
  void show_scores() {
    constexpr double allowed_loss = 0.005;
    if (!our_score_ || (python_ && !their_score_)) return;
    fmt::print(stderr, "{}/{}: modularity {:.4f}", method_, recipe_, *our_score_);
    if (their_score_) {
      fmt::print(stderr, ", NetworKit's {:.4f}; at most {} lower: {}", *their_score_, allowed_loss,
                 *our_score_ >= *their_score_ - allowed_loss ? "met" : "MISSED");
    }
    fmt::print(stderr, "\n");
    our_score_ = their_score_ = std::nullopt;
  }

  runtime rt_;
  graph::csr_graph graph_;
  std::string method_;
  std::string recipe_;
  std::optional<std::string> python_;
  temporary_file file_{".sg"};
  std::optional<double> our_score_;
  std::optional<double> their_score_;
};

race community_race(const graph_setup& setup, const std::string& method, const std::string& peer,
                    const std::string& recipe) {
  const auto line_up = [=] {
    const auto track = std::make_shared<community_course>(setup, method, recipe);
    std::vector<contender> field{{.name = "lockstep", .measure = [=] { return track->ours(); }}};
    if (setup.python) {
      field.push_back({.name = peer,
                       .measure = [track, python = *setup.python] { return track->theirs(python); },
                       .target = 4});
    }
    return field;
  };
  return {.name = fmt::format("{}/{}", method, recipe), .line_up = line_up, .rounds = 3};
}

}  // namespace

std::vector<race> community_races(const graph_setup& setup, const std::string& recipe) {
  return {community_race(setup, "louvain", "NetworKit PLM", recipe),
          community_race(setup, "leiden", "NetworKit ParallelLeiden", recipe)};
}

}  // namespace lockstep::bench
