#include "device/plugins.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <map>
#include <utility>

#include <dlfcn.h>

#include "device/plugin_files.hpp"
#include "os/shared_library.hpp"
#include "topology/unpinned.hpp"

namespace lockstep::detail {
namespace {

[[noreturn]] void refuse_plugin(const std::string& reason) {
  throw device_error(device_error::reason::unavailable, reason);
}

template <std::size_t Size>
std::string text_in(const char (&field)[Size]) {
  return {field, strnlen(field, Size)};
}

void require_functions(const lockstep_plugin& api) {
  const auto require = [](const char* name, auto* function) {
    if (function == nullptr) refuse_plugin(std::string("its table lacks `") + name + "`");
  };
#define LOCKSTEP_REQUIRE(function) require(#function, api.function)
  LOCKSTEP_REQUIRE(last_error), LOCKSTEP_REQUIRE(count_devices), LOCKSTEP_REQUIRE(describe);
  LOCKSTEP_REQUIRE(open), LOCKSTEP_REQUIRE(close);
  LOCKSTEP_REQUIRE(allocate), LOCKSTEP_REQUIRE(release);
  LOCKSTEP_REQUIRE(allocate_pinned), LOCKSTEP_REQUIRE(release_pinned);
  LOCKSTEP_REQUIRE(create_stream), LOCKSTEP_REQUIRE(destroy_stream);
  LOCKSTEP_REQUIRE(flush), LOCKSTEP_REQUIRE(synchronize);
  LOCKSTEP_REQUIRE(record), LOCKSTEP_REQUIRE(wait), LOCKSTEP_REQUIRE(destroy_event);
  LOCKSTEP_REQUIRE(upload), LOCKSTEP_REQUIRE(download), LOCKSTEP_REQUIRE(copy);
  LOCKSTEP_REQUIRE(compile), LOCKSTEP_REQUIRE(load), LOCKSTEP_REQUIRE(destroy_program);
  LOCKSTEP_REQUIRE(find_kernel), LOCKSTEP_REQUIRE(destroy_kernel);
  LOCKSTEP_REQUIRE(launch), LOCKSTEP_REQUIRE(reduce);
  if (api.create_clique != nullptr) LOCKSTEP_REQUIRE(destroy_clique), LOCKSTEP_REQUIRE(collective);
#undef LOCKSTEP_REQUIRE
}

lockstep_plugin table_of(void* library, const std::string& name) {
  const auto entry =
      reinterpret_cast<decltype(&lockstep_plugin_entry)>(dlsym(library, "lockstep_plugin_entry"));
  if (entry == nullptr) refuse_plugin("it is no plug-in: it does not export lockstep_plugin_entry");
  const lockstep_plugin* const theirs = entry();
  if (theirs == nullptr) refuse_plugin("its lockstep_plugin_entry returned no table");

  lockstep_plugin api{};
  std::memcpy(&api, theirs, std::min(theirs->size, sizeof api));
  if (api.abi_major != LOCKSTEP_ABI_MAJOR) {
    refuse_plugin("it was built for version " + std::to_string(api.abi_major) + "." +
                  std::to_string(api.abi_minor) + " of the ABI, and this Lockstep takes " +
                  std::to_string(LOCKSTEP_ABI_MAJOR) + ".x; rebuild it");
  }
  if (api.name == nullptr || api.name != name) {
    refuse_plugin("its file is named for \"" + name + "\", but it calls itself \"" +
                  (api.name == nullptr ? "" : api.name) + '"');
  }
  require_functions(api);
  return api;
}

void find_devices_of(loaded_plugin& plugin) {
  std::uint32_t count = 0;
  if (plugin.api.count_devices(&count) != LOCKSTEP_OK) refuse_plugin(plugin.last_error());
  if (count == 0) refuse_plugin("it found no device");
  for (std::uint32_t index = 0; index < count; ++index) {
    lockstep_device_info theirs{};
    theirs.size = sizeof theirs;
    if (plugin.api.describe(index, &theirs) != LOCKSTEP_OK) refuse_plugin(plugin.last_error());
    plugin.devices.emplace_back(plugin, index).info = {
        .id = plugin.api.name + (":" + std::to_string(index)),
        .plugin = plugin.api.name,
        .name = text_in(theirs.name),
        .pci_address = text_in(theirs.pci_address),
        .language = text_in(theirs.language),
        .memory_bytes = theirs.memory_bytes,
        .largest_allocation = theirs.largest_allocation,
        .compute_units = theirs.compute_units,
        .largest_group = theirs.largest_group,
        .has_double = theirs.has_double != 0};
  }
}

class plugin_registry {
 public:
  // Never destroyed, because a user's static may hold a device.
  static plugin_registry& of_process() {
    static auto* const registry = new plugin_registry;
    return *registry;
  }

  /// Throws `device_error` with the reason.
  loaded_plugin& load(const plugin_file& file) {
    if (!file.problem.empty()) refuse_plugin(file.problem);
    const std::lock_guard lock(mutex_);
    loaded_plugin* plugin = nullptr;
    unpinned([&] { plugin = &start(file); });
    if (!plugin->problem.empty()) refuse_plugin(plugin->problem);
    return *plugin;
  }

 private:
  loaded_plugin& start(const plugin_file& file) {
    void* library = nullptr;
    try {
      library = support::open_shared_library(file.path);
    } catch (const error& reason) {
      refuse_plugin(std::string("it cannot be loaded: ") + reason.what());
    }
    const lockstep_plugin api = table_of(library, file.name);
    const auto [place, is_new] = plugins_.try_emplace(library);
    loaded_plugin& plugin = place->second;
    if (is_new) {
      plugin.api = api;
      try {
        find_devices_of(plugin);
      } catch (const std::exception& failure) {
        plugin.problem = failure.what();
      }
    }
    return plugin;
  }

  std::mutex mutex_;
  std::map<void*, loaded_plugin> plugins_;
};

std::string other_plugins(const std::vector<plugin_file>& files) {
  std::string names;
  for (const plugin_file& file : files) {
    if (file.problem.empty()) names += (names.empty() ? "" : ", ") + file.name;
  }
  return names.empty() ? "none was found beside the library or in LOCKSTEP_PLUGIN_PATH"
                       : "the plug-ins are " + names;
}

}  // namespace

std::string loaded_plugin::last_error() const {
  const char* const message = api.last_error();
  return message == nullptr || *message == '\0' ? "the plug-in gave no reason" : message;
}

device_slot& find_device(std::string_view id) {
  const std::size_t colon = id.find(':');
  const std::string name(id.substr(0, colon));
  const std::string_view number = colon == id.npos ? "0" : id.substr(colon + 1);
  std::size_t index = 0;
  const auto [stop, mistake] = std::from_chars(number.begin(), number.end(), index);
  if (name.empty() || mistake != std::errc() || stop != number.end()) {
    throw device_error(device_error::reason::invalid,
                       '"' + std::string(id) + "\" is not a device's id, such as opencl:0");
  }

  try {
    const std::vector<plugin_file> files = find_plugin_files();
    const auto file = std::ranges::find(files, name, &plugin_file::name);
    if (file == files.end()) {
      refuse_plugin("no plug-in is named \"" + name + "\"; " + other_plugins(files));
    }
    auto& devices = plugin_registry::of_process().load(*file).devices;
    if (index < devices.size()) return devices[index];
    refuse_plugin("the last is " + devices.back().info.id);
  } catch (const device_error& reason) {
    refuse_plugin("there is no device " + std::string(id) + ": " + reason.what());
  }
}

}  // namespace lockstep::detail

lockstep::device_list lockstep::list_devices() {
  device_list list;
  for (const detail::plugin_file& file : detail::find_plugin_files()) {
    try {
      for (const auto& slot : detail::plugin_registry::of_process().load(file).devices) {
        list.devices.push_back(slot.info);
      }
    } catch (const device_error& reason) {
      list.unusable.push_back({file.path.string(), reason.what()});
    }
  }
  return list;
}
