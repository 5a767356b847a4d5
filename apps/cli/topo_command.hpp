#pragma once

#include "shared_flags.hpp"

namespace lockstep::cli {

/// `lockstep topo`
void run_topo(const shared_flags& shared);

}  // namespace lockstep::cli
