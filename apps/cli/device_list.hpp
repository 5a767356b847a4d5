#pragma once

#include <string>
#include <vector>

#include <lockstep/device.hpp>

namespace lockstep::cli {

/// Opens the ids of `--device`, which commas separate. Throws `usage_error` for a malformed list.
std::vector<device> open_devices(const std::string& list);

}  // namespace lockstep::cli
