#include "requirements.hpp"

#include <algorithm>
#include <numeric>
#include <string>

#include "schedule.hpp"

namespace lockstep::graph {
namespace {

[[noreturn]] void refuse_device(device_error::reason why, const device_info& device,
                                const std::string& reason) {
  throw device_error(why, "pagerank: " + device.id + " (" + device.name + ") " + reason);
}

}  // namespace

void require_features(const device_info& device) {
  const auto require = [&](bool has_it, const std::string& feature) {
    if (has_it) return;
    refuse_device(device_error::reason::unsupported, device,
                  "has no " + feature + "; use another device, or the CPU");
  };
  require(!device.language.empty(), "compiler for kernels");
  require(device.has_double, "double precision, which the long sums need even for float ranks");
  require(device.largest_group >= device_task::threads,
          "groups of " + std::to_string(device_task::threads) + " threads");
}

void require_memory(const device_info& device, std::span<const std::uint64_t> buffers) {
  constexpr std::uint64_t mib = 1 << 20;
  const auto require = [&](std::uint64_t needed, std::uint64_t limit, const std::string& manner) {
    if (needed <= limit) return;
    refuse_device(device_error::reason::out_of_memory, device,
                  "can hold " + std::to_string(limit / mib) + " MiB" + manner +
                      ", but its part of the graph needs " +
                      std::to_string((needed + mib - 1) / mib) +
                      " MiB; use more devices, or the CPU");
  };
  require(std::reduce(buffers.begin(), buffers.end()), device.memory_bytes, "");
  require(std::ranges::max(buffers), device.largest_allocation, " in one buffer");
}

}  // namespace lockstep::graph
