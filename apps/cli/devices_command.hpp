#pragma once

#include <string>
#include <vector>

#include "shared_flags.hpp"

namespace lockstep::cli {

struct devices_flags {
  std::vector<std::string> ids;  ///< Empty for all.
  bool check = false;
};

/// `lockstep devices`
void run_devices(const shared_flags& shared, const devices_flags& flags);

}  // namespace lockstep::cli
