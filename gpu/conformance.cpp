// `lockstep devices --check` for one device, where the command cannot be built.

#include <cstdio>
#include <string>

#include <lockstep/device_check.hpp>

#include "trials.hpp"

namespace lockstep::gpu {
namespace {

device partner_of(const device& gpu) {
  for (const device_info& other : list_devices().devices) {
    if (other.plugin == gpu.info().plugin && other.id != gpu.id()) return device(other.id);
  }
  return gpu;
}

}  // namespace

void check_conformance(const device& gpu) {
  using enum device_check::verdict;
  std::printf("%s: %s\n", gpu.id().c_str(), gpu.info().name.c_str());
  int failures = 0;
  for (const auto& [name, outcome, reason] : check_device(gpu, partner_of(gpu))) {
    const char* const word = outcome == passed   ? "passed"
                             : outcome == failed ? "FAILED"
                                                 : "skipped";
    std::printf("  %-8s%s%s%s\n", word, name.c_str(), reason.empty() ? "" : ": ", reason.c_str());
    if (outcome == failed) ++failures;
  }
  if (failures > 0) throw error(std::to_string(failures) + " checks failed");
}

}  // namespace lockstep::gpu
