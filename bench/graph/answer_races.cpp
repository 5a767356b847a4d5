// From a text file in the page cache to the size of its largest component. Lockstep's time is that
// of the whole command. The peers' leaves out starting, importing and ending.

#include <algorithm>
#include <filesystem>
#include <memory>
#include <stdexcept>

#include <fmt/core.h>

#include "edge_list_file.hpp"
#include "races.hpp"

namespace lockstep::bench {
namespace {

class question {
 public:
  explicit question(const std::string& recipe) : file_(recipe) {}

  double ours(std::size_t workers) {
    const auto command = std::filesystem::path(own_program()).replace_filename("lockstep");
    const child_report report =
        run_child({command, "graph", "wcc", file_.path(), "--undirected", "--json", "--top", "1",
                   "--workers", std::to_string(workers)});
    agree("Lockstep", report.number_after("\"value\":"));
    return report.lifetime();
  }

  double of_gap(const gap_suite& gap) {
    const child_report report = gap.run("cc", {"-sf", file_.path(), "-n1", "-a"});
    // Its heading is followed by lines of "label:size".
    const std::size_t heading = report.output.find("biggest clusters");
    agree("GAP", child_report{report.output.substr(heading)}.number_after(":"));
    return report.number_after("Read Time:") + report.number_after("Build Time:") +
           report.number_after("Trial Time:");
  }

  double of_package(const std::string& python, const std::string& package, std::size_t workers) {
    const child_report report =
        run_child({python, LOCKSTEP_ANSWER_PEER, package, file_.path(), std::to_string(workers)});
    agree(package, report.number_after("Largest:"));
    return report.number_after("Seconds:");
  }

 private:
  void agree(const std::string& who, double size) {
    if (!largest_) largest_ = size;
    if (size == *largest_) return;
    throw std::runtime_error(
        fmt::format("{} finds {} vertices in the largest component, not {}", who, size, *largest_));
  }

  edge_list_file file_;
  std::optional<double> largest_;
};

}  // namespace

race answer_race(const graph_setup& setup, const std::string& recipe) {
  const auto line_up = [=] {
    const auto asked = std::make_shared<question>(recipe);
    std::vector<contender> field{
        {.name = "lockstep", .measure = [=] { return asked->ours(setup.workers); }}};
    if (setup.gap) {
      field.push_back({.name = "GAP",
                       .measure = [asked, gap = *setup.gap] { return asked->of_gap(gap); },
                       .target = 3});
    }
    for (const std::string package : {"NetworKit", "igraph"}) {
      if (!setup.python) continue;
      field.push_back({.name = package,
                       .measure =
                           [=, python = *setup.python] {
                             return asked->of_package(python, package, setup.workers);
                           },
                       .target = 5});
    }
    return field;
  };
  return {.name = "answer/" + recipe, .line_up = line_up, .rounds = 3};
}

}  // namespace lockstep::bench
