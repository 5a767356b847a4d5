// How fast data reaches each device, and passes between those of one plug-in.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include <lockstep/device.hpp>

namespace lockstep::cli {

/// Rates are in GB/s.
struct device_link {
  device_info info;
  std::size_t bytes = 0;   ///< In each large copy.
  double nanoseconds = 0;  ///< To copy eight bytes there and wait.
  double to_device = 0;
  double from_device = 0;
  std::map<std::string, double> to_peers = {};
  std::string failure = {};  ///< If not empty, the figures mean nothing.
};

/// A device that fails does not stop the others' measurements.
std::vector<device_link> measure_links(std::size_t bytes);

}  // namespace lockstep::cli
