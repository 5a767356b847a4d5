#include "topology/pci.hpp"

#include <memory>

#include "topology/machine.hpp"

namespace lockstep::detail {
namespace {

// Reading the buses takes much longer than reading the CPUs, so only those who ask pay for it.
std::shared_ptr<hwloc_topology> this_machine_with_buses() {
  std::shared_ptr<hwloc_topology> hwloc = new_hwloc();
  hwloc_topology_set_flags(hwloc.get(), HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
  hwloc_topology_set_type_filter(hwloc.get(), HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);
  return hwloc_topology_load(hwloc.get()) == 0 ? hwloc : nullptr;
}

}  // namespace

cpu_set cpus_near(const topology& source, const std::string& address) {
  cpu_set cpus;
  if (address.empty()) return cpus;
  const auto hwloc =
      source.is_this_machine() ? this_machine_with_buses() : machine::of(source).hwloc;
  if (hwloc == nullptr) return cpus;
  if (hwloc_obj_t found = hwloc_get_pcidev_by_busidstring(hwloc.get(), address.c_str())) {
    hwloc_bitmap_copy(cpus.get(), hwloc_get_non_io_ancestor_obj(hwloc.get(), found)->cpuset);
  }
  return cpus;
}

}  // namespace lockstep::detail
