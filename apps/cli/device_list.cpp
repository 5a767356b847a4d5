#include "device_list.hpp"

#include <algorithm>
#include <sstream>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "launch.hpp"
#include "shared_flags.hpp"

namespace lockstep::cli {

std::vector<device> open_devices(const std::string& list) {
  if (("," + list + ",").find(",,") != std::string::npos) {
    throw usage_error(fmt::format(
        "--device takes ids separated by commas, such as cuda:0,cuda:1, not '{}'", list));
  }
  std::vector<device> devices;
  std::istringstream ids(list);
  for (std::string id; std::getline(ids, id, ',');) {
    const device opened(id);
    // Each of several machines has its own cuda:0.
    if (launched_group() == nullptr && std::ranges::count(devices, opened) > 0) {
      throw usage_error(fmt::format("--device names {} twice", opened.id()));
    }
    devices.push_back(opened);
  }
  return devices;
}

nlohmann::ordered_json devices_json(const std::vector<device>& devices) {
  auto list = nlohmann::ordered_json::array();
  for (const device& each : devices)
    list.push_back({{"id", each.id()}, {"name", each.info().name}});
  return list;
}

}  // namespace lockstep::cli
