// Which workers are near a device.

#include <numeric>

#include <lockstep/device.hpp>
#include <lockstep/layout.hpp>

#include "topology/pci.hpp"

namespace lockstep {

std::vector<std::size_t> nearest_workers(const layout& workers, const device_info& device) {
  const detail::cpu_set attached = detail::cpus_near(workers.machine(), device.pci_address);
  std::vector<std::size_t> near;
  for (std::size_t worker = 0; worker < workers.workers(); ++worker) {
    if (attached.contains(workers.cpus()[worker].id)) near.push_back(worker);
  }
  if (near.empty()) {
    near.resize(workers.workers());
    std::iota(near.begin(), near.end(), std::size_t{0});
  }
  return near;
}

}  // namespace lockstep
