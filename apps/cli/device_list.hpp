#pragma once

#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include <lockstep/device.hpp>

namespace lockstep::cli {

/// Opens the ids of `--device`, which commas separate. Throws `usage_error` for a malformed list.
std::vector<device> open_devices(const std::string& list);

/// The value of `devices` in a result.
nlohmann::ordered_json devices_json(const std::vector<device>& devices);

}  // namespace lockstep::cli
