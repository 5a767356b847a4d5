// The thresholds that this process runs with.

#include <algorithm>
#include <cstdlib>
#include <exception>

#include <lockstep/detail/tuning.hpp>
#include <lockstep/error.hpp>

#include "topology/machine.hpp"

namespace lockstep::detail {
namespace {

struct tuning_outcome {
  thresholds limits = {};
  std::string failure = {};
};

tuning_outcome load_from_environment() {
  const char* const file = secure_getenv("LOCKSTEP_TUNING");
  if (file == nullptr || *file == '\0') return {};
  try {
    const tuning found = read_tuning(file);
    const std::string here = this_machine_name();
    if (found.machine == here) return {.limits = found.limits};
    throw error(std::string(file) + " was measured on another machine (" + found.machine +
                ") than this one (" + here + "); make one here with `lockstep probe --save FILE`");
  } catch (const std::exception& refusal) {
    return {.failure = std::string("LOCKSTEP_TUNING: ") + refusal.what()};
  }
}

const tuning_outcome& active_tuning() {
  // Never destroyed, as a thread may still wait at a barrier while the program exits.
  static const tuning_outcome& outcome = *new tuning_outcome(load_from_environment());
  return outcome;
}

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
  const auto hwloc = new_hwloc();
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

const thresholds& tuned() noexcept { return active_tuning().limits; }

void require_usable_tuning() {
  if (!active_tuning().failure.empty()) throw error(active_tuning().failure);
}

}  // namespace lockstep::detail
