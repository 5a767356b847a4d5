// The plug-ins that the process has loaded. Drivers start threads and register exit handlers, so
// none is ever unloaded.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <string>
#include <string_view>

#include <lockstep/device.hpp>
#include <lockstep/plugin.h>

#include "workers/fork_guard.hpp"

namespace lockstep::detail {

struct loaded_plugin;

/// One of a plug-in's devices, open or not.
struct device_slot {
  device_slot(const loaded_plugin& from, std::uint32_t number) : owner(from), index(number) {}

  const loaded_plugin& owner;
  std::uint32_t index;
  device_info info;

  std::mutex mutex;  // for the rest
  std::size_t users = 0;
  lockstep_device* handle = nullptr;
};

struct loaded_plugin {
  lockstep_plugin api{};  // null where the plug-in's own table is shorter
  std::deque<device_slot> devices;
  std::string problem;
  fork_guard fork;

  std::string last_error() const;
};

/// Throws `device_error`, with the reason or with the devices that there are.
device_slot& find_device(std::string_view id);

}  // namespace lockstep::detail
