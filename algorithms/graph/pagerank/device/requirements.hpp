#pragma once

#include <cstdint>
#include <span>

#include <lockstep/device.hpp>

namespace lockstep::graph {

/// Throws `device_error` if the device cannot run PageRank's kernels.
void require_features(const device_info& device);

/// Throws `device_error` if the device cannot hold buffers of these sizes, in bytes.
void require_memory(const device_info& device, std::span<const std::uint64_t> buffers);

}  // namespace lockstep::graph
