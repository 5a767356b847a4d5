#include <algorithm>
#include <memory>
#include <new>
#include <string>

#include <hwloc.h>

#include <lockstep/error.hpp>

#include "tuning/tuning_file.hpp"

namespace lockstep::support {
namespace {

std::string processor_of(hwloc_topology_t hwloc) {
  hwloc_obj_t package = hwloc_get_obj_by_type(hwloc, HWLOC_OBJ_PACKAGE, 0);
  const char* const model =
      hwloc_obj_get_info_by_name(package ? package : hwloc_get_root_obj(hwloc), "CPUModel");
  std::string name = model == nullptr ? "" : model;
  std::erase_if(name, [](unsigned char c) { return c < ' ' || c > '~' || c == '#'; });
  name.erase(name.find_last_not_of(' ') + 1);
  name.erase(0, name.find_first_not_of(' '));
  return name.empty() ? "unnamed processor" : name;
}

}  // namespace

std::string this_machine_name() {
  hwloc_topology_t created = nullptr;
  if (hwloc_topology_init(&created) != 0) throw std::bad_alloc();
  const std::shared_ptr<hwloc_topology> hwloc(created, hwloc_topology_destroy);
  // A job that is given half of the machine is still on that machine.
  hwloc_topology_set_flags(hwloc.get(), HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED |
                                            HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
  if (hwloc_topology_load(hwloc.get()) != 0) throw error("hwloc cannot read this machine");
  const auto parts = [&](hwloc_obj_type_t type, const char* noun) {
    const int number = std::max(hwloc_get_nbobjs_by_type(hwloc.get(), type), 0);
    return ", " + std::to_string(number) + " " + noun + (number == 1 ? "" : "s");
  };
  return processor_of(hwloc.get()) + parts(HWLOC_OBJ_PACKAGE, "package") +
         parts(HWLOC_OBJ_NUMANODE, "NUMA node") + parts(HWLOC_OBJ_CORE, "core") +
         parts(HWLOC_OBJ_PU, "hardware thread");
}

}  // namespace lockstep::support
