#pragma once

#include <cstdint>
#include <cstdlib>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include <dlfcn.h>

#include <lockstep/device.hpp>

#include "mock_plugin.hpp"
#include "support/catch.hpp"

namespace lockstep::test {

inline void set_plugin_path(const std::string& path) {
  setenv("LOCKSTEP_PLUGIN_PATH", path.c_str(), 1);  // NOLINT(concurrency-mt-unsafe)
}

/// A fixture that makes mock:0 to mock:3 available, and checks at its end that nothing is left.
struct with_mock {
  with_mock() { set_plugin_path(LOCKSTEP_MOCK_PLUGIN); }
  ~with_mock() {
    mock.calls_until_failure = 0;
    CHECK(mock.live_objects == 0);
    CHECK(mock.queued_work == 0);
  }

  mock_state& mock =
      *static_cast<mock_state*>(dlsym(dlopen(LOCKSTEP_MOCK_PLUGIN, RTLD_NOW), "mock_controls"));
};

inline kernel mock_kernel(const device& where, const std::string& name) {
  constexpr std::string_view image = LOCKSTEP_MOCK_PLUGIN;
  return where.load(std::as_bytes(std::span(image))).kernel(name);
}

/// The argument of the kernel "call".
inline std::uintptr_t address_of(const std::function<bool()>& function) {
  return reinterpret_cast<std::uintptr_t>(&function);
}

}  // namespace lockstep::test
