// Races device nodes, reductions and staged copies against plain ways to do the same, on OpenCL.

#include <cstddef>
#include <cstdlib>
#include <vector>

#include "races.hpp"

int main(int argc, char** argv) {
  using namespace lockstep::bench;
  using enum overlap_shape;
  // Two devices are needed, and PoCL offers one unless it is told otherwise.
  setenv("POCL_DEVICES", "pthread pthread", 0);  // NOLINT(concurrency-mt-unsafe)

  return run_races("Time for work on opencl:0 and opencl:1.", argc, argv, [] {
    std::vector races{kernel_launch(), overlap(busy_worker, 5e-3), overlap(busy_worker, 500e-6),
                      overlap(sleeping_workers, 5e-3), overlap(chain, 5e-3)};
    for (const race& each : device_reductions()) races.push_back(each);
    for (const std::size_t mib : {1U, 128U}) races.push_back(staged_copy(mib << 20));
    for (const std::size_t mib : {1U, 8U, 128U}) races.push_back(device_all_reduce(mib << 20));
    return races;
  });
}
