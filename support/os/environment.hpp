#pragma once

#include <cstdlib>
#include <string_view>

namespace lockstep::support {

/// An environment variable, which is empty if it is unset. A set-user-ID program has none, since
/// some of them name files to write or to load.
inline std::string_view setting(const char* name) noexcept {
  const char* const value = secure_getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace lockstep::support
