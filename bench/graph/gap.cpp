#include "gap.hpp"

#include <cstdint>
#include <span>
#include <stdexcept>
#include <utility>

namespace lockstep::bench {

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
  const auto write = [&]<class T>(std::span<const T> items) {
    file.write(reinterpret_cast<const char*>(items.data()),
               static_cast<std::streamsize>(items.size_bytes()));
  };
  const std::uint64_t sizes[] = {graph.out().targets().size(), graph.vertex_count()};
  file.put(0);  // not directed
  write(std::span<const std::uint64_t>(sizes));
  write(graph.out().offsets());
  write(graph.out().targets());
}

}  // namespace lockstep::bench
