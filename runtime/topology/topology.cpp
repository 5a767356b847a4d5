// Reads hwloc's object tree into a list of usable CPUs, each with the path of parts that hold it.

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>
#include <utility>

#include <lockstep/error.hpp>
#include <lockstep/topology.hpp>

#include "os/limits.hpp"
#include "topology/affinity.hpp"
#include "topology/machine.hpp"

namespace lockstep {
namespace {

using detail::machine;
using detail::new_hwloc;

std::size_t count(hwloc_topology_t hwloc, hwloc_obj_type_t type) {
  std::size_t total = 0;
  for (hwloc_obj_t part = nullptr; (part = hwloc_get_next_obj_by_type(hwloc, type, part));) {
    if (hwloc_bitmap_iszero(part->cpuset) == 0) ++total;
  }
  return total;
}

// hwloc lists ordinary memory before a GPU's or a high-bandwidth node on the same CPUs.
hwloc_obj_t first_memory_of(hwloc_obj_t part) {
  hwloc_obj_t memory = part->memory_first_child;
  while (memory != nullptr && memory->type != HWLOC_OBJ_NUMANODE) {
    memory = memory->memory_first_child;
  }
  return memory;
}

// hwloc sorts kinds from the most frugal to the fastest, when it can rank them at all.
int kind_of(hwloc_topology_t hwloc, hwloc_obj_t pu) {
  const int index = hwloc_cpukinds_get_by_cpuset(hwloc, pu->cpuset, 0);
  int efficiency = -1;
  if (index >= 0) {
    hwloc_cpukinds_get_info(hwloc, static_cast<unsigned>(index), nullptr, &efficiency, nullptr,
                            nullptr, 0);
  }
  return efficiency < 0 ? 0 : hwloc_cpukinds_get_nr(hwloc, 0) - 1 - efficiency;
}

// A name that starts with '~' is shown only for a domain that has no better one.
std::string name_of(hwloc_obj_t part) {
  const std::string index = std::to_string(part->logical_index);
  switch (part->type) {
    case HWLOC_OBJ_MACHINE:
      return "machine";
    case HWLOC_OBJ_PACKAGE:
      return "package " + index;
    case HWLOC_OBJ_DIE:
      return "die " + index;
    case HWLOC_OBJ_L3CACHE:
      return "L3 " + index;
    case HWLOC_OBJ_L2CACHE:
      return "~L2 " + index;
    case HWLOC_OBJ_CORE:
      return "core " + index;
    case HWLOC_OBJ_PU:
      return "CPU " + std::to_string(part->os_index);
    default:
      return "~group " + std::to_string(part->depth) + "." + index;
  }
}

void add_cpu(machine& model, hwloc_obj_t pu) {
  cpu found{.id = pu->os_index, .kind = kind_of(model.hwloc.get(), pu)};
  machine::path path;
  for (hwloc_obj_t part = pu; part != nullptr; part = part->parent) {
    const int index = static_cast<int>(part->logical_index);
    if (part->type == HWLOC_OBJ_CORE) found.core = index;
    if (part->type == HWLOC_OBJ_L3CACHE) found.l3 = index;
    if (part->type == HWLOC_OBJ_PACKAGE) found.package = index;
    if (hwloc_obj_t memory = first_memory_of(part); memory && found.numa_node == cpu::none) {
      found.numa_node = static_cast<int>(memory->os_index);
      path.push_back("NUMA node " + std::to_string(memory->os_index));
    }
    path.push_back(name_of(part));
  }
  std::ranges::reverse(path);
  model.cpus.push_back(found);
  model.paths.push_back(std::move(path));
}

topology read(std::shared_ptr<hwloc_topology> loaded, bool is_this_machine) {
  machine model;
  model.hwloc = std::move(loaded);
  model.is_this_machine = is_this_machine;
  hwloc_topology_t hwloc = model.hwloc.get();
  model.counts = {.packages = count(hwloc, HWLOC_OBJ_PACKAGE),
                  .numa_nodes = count(hwloc, HWLOC_OBJ_NUMANODE),
                  .l3 = count(hwloc, HWLOC_OBJ_L3CACHE),
                  .cores = count(hwloc, HWLOC_OBJ_CORE),
                  .pus = count(hwloc, HWLOC_OBJ_PU)};
  if (is_this_machine) model.quota = support::cpu_quota();

  const detail::cpu_set mask = detail::inherited_mask();
  for (hwloc_obj_t pu = nullptr; (pu = hwloc_get_next_obj_by_type(hwloc, HWLOC_OBJ_PU, pu));) {
    if (!is_this_machine || mask.contains(pu->os_index)) add_cpu(model, pu);
  }
  if (model.cpus.empty()) throw error("the topology has no CPU that this thread may run on");
  return std::move(model).publish();
}

std::string last_system_error() { return std::generic_category().message(errno); }

}  // namespace

topology::topology(std::shared_ptr<const machine> machine) noexcept
    : machine_(std::move(machine)) {}

topology topology::this_machine() {
  auto hwloc = new_hwloc();
  // Otherwise discovery runs the thread on every CPU in turn, outside its mask too.
  hwloc_topology_set_flags(hwloc.get(), HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
  if (hwloc_topology_load(hwloc.get()) != 0) {
    throw error("hwloc cannot read this machine's topology: " + last_system_error());
  }
  // HWLOC_XMLFILE or HWLOC_SYNTHETIC may have put another machine in its place.
  const bool is_real = hwloc_topology_is_thissystem(hwloc.get()) != 0;
  return read(std::move(hwloc), is_real);
}

topology topology::from_xml(const std::string& file) {
  if (!std::ifstream(file)) {
    throw error(file + ": cannot open the topology: " + last_system_error());
  }
  auto hwloc = new_hwloc();
  hwloc_topology_set_type_filter(hwloc.get(), HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);
  if (hwloc_topology_set_xml(hwloc.get(), file.c_str()) != 0 ||
      hwloc_topology_load(hwloc.get()) != 0) {
    throw error(file + ": this is not a whole hwloc topology; save one with `lstopo FILE.xml`");
  }
  return read(std::move(hwloc), false);
}

topology topology::synthetic(const std::string& description) {
  auto hwloc = new_hwloc();
  if (hwloc_topology_set_synthetic(hwloc.get(), description.c_str()) != 0 ||
      hwloc_topology_load(hwloc.get()) != 0) {
    throw error("\"" + description +
                "\" is not a synthetic topology; an example is \"pack:2 numa:1 core:8 pu:2\"");
  }
  return read(std::move(hwloc), false);
}

topology topology::restricted_to(std::span<const unsigned> ids) const {
  if (ids.empty()) throw error("a topology needs at least one CPU");
  for (const unsigned id : ids) {
    if (std::ranges::find(cpus(), id, &cpu::id) == cpus().end()) {
      throw error("CPU " + std::to_string(id) +
                  " is not usable: it is absent, offline or outside the inherited affinity mask");
    }
  }
  machine cut = *machine_;
  cut.cpus.clear();
  cut.paths.clear();
  for (std::size_t i = 0; i < cpus().size(); ++i) {
    if (std::ranges::find(ids, cpus()[i].id) == ids.end()) continue;
    cut.cpus.push_back(cpus()[i]);
    cut.paths.push_back(machine_->paths[i]);
  }
  return std::move(cut).publish();
}

bool topology::is_this_machine() const noexcept { return machine_->is_this_machine; }
topology::part_counts topology::counts() const noexcept { return machine_->counts; }
std::span<const cpu> topology::cpus() const noexcept { return machine_->cpus; }
std::optional<double> topology::quota() const noexcept { return machine_->quota; }

std::size_t topology::default_workers() const noexcept {
  std::size_t cores = 0;
  int previous = cpu::none;
  for (const cpu& each : cpus()) {
    if (each.core == cpu::none || each.core != previous) ++cores;
    previous = each.core;
  }
  // Rounded down: a worker that is throttled holds up all the others at the next barrier.
  if (const auto limit = quota()) cores = std::min(cores, static_cast<std::size_t>(*limit));
  return std::max<std::size_t>(cores, 1);
}

}  // namespace lockstep
