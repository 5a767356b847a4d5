#include "gap.hpp"

#include <cstdint>
#include <span>
#include <stdexcept>
#include <utility>

namespace lockstep::bench {

gap_suite::gap_suite(const std::filesystem::path& folder, std::size_t threads)
    : program_(std::filesystem::absolute(folder / "pr_spmv")), threads_(threads) {
  if (!std::filesystem::is_regular_file(program_)) {
    throw std::runtime_error("there is no " + program_ +
                             "; give --gap a checkout of sbeamer/gapbs in which make has been run");
  }
}

child_report gap_suite::pr_spmv(const std::vector<std::string>& arguments) const {
  std::vector<std::string> command{"env",
                                   "OMP_NUM_THREADS=" + std::to_string(threads_),
                                   "OMP_PLACES=cores",
                                   "OMP_PROC_BIND=close",
                                   "OMP_WAIT_POLICY=active",
                                   "GLIBC_TUNABLES=glibc.malloc.hugetlb=1",
                                   program_};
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
