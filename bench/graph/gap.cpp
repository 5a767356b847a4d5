#include "gap.hpp"

#include <algorithm>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <utility>

namespace lockstep::bench {
namespace {

template <class T>
void write_raw(std::span<const T> items, std::ostream& file) {
  file.write(reinterpret_cast<const char*>(items.data()),
             static_cast<std::streamsize>(items.size_bytes()));
}

void write_serialized_rows(const graph::csr_graph& graph, std::ostream& file) {
  const std::uint64_t sizes[] = {graph.out().targets().size(), graph.vertex_count()};
  file.put(0);  // not directed
  write_raw<std::uint64_t>(sizes, file);
  write_raw(graph.out().offsets(), file);
}

}  // namespace

gap_suite::gap_suite(const std::filesystem::path& folder, std::size_t threads)
    : folder_(std::filesystem::absolute(folder)), threads_(threads) {
  if (!std::filesystem::is_regular_file(folder_ / "bfs")) {
    throw std::runtime_error("there is no " + (folder_ / "bfs").string() +
                             "; give --gap a checkout of sbeamer/gapbs in which make has been run");
  }
}

child_report gap_suite::run(const std::string& program,
                            const std::vector<std::string>& arguments) const {
  std::vector<std::string> command{"env",
                                   "OMP_NUM_THREADS=" + std::to_string(threads_),
                                   "OMP_PLACES=cores",
                                   "OMP_PROC_BIND=close",
                                   "OMP_WAIT_POLICY=active",
                                   "GLIBC_TUNABLES=glibc.malloc.hugetlb=1",
                                   folder_ / program};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return run_child(std::move(command));
}

void write_serialized(const graph::csr_graph& graph, std::ostream& file) {
  write_serialized_rows(graph, file);
  write_raw(graph.out().targets(), file);
}

void write_serialized_with_weights(const graph::csr_graph& graph, std::ostream& file) {
  write_serialized_rows(graph, file);
  std::vector<std::uint32_t> pairs;
  for (graph::vertex v = 0; v < graph.vertex_count(); ++v) {
    pairs.clear();
    for (const std::size_t arc : graph.out().arcs(v)) {
      pairs.push_back(graph.out().targets()[arc]);
      pairs.push_back(static_cast<std::uint32_t>(graph.out().weights()[arc]));
    }
    write_raw<std::uint32_t>(pairs, file);
  }
}

double quickest_trial(const child_report& report) {
  constexpr std::string_view label = "Trial Time:";
  double least = report.number_after(label);
  for (std::size_t at = 0; (at = report.output.find(label, at)) != std::string::npos;) {
    at += label.size();
    least = std::min(least, std::stod(report.output.substr(at)));
  }
  return least;
}

}  // namespace lockstep::bench
