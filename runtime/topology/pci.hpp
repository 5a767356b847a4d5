#pragma once

#include <string>

#include <lockstep/topology.hpp>

#include "topology/cpu_set.hpp"

namespace lockstep::detail {

/// The CPUs that the PCI device at `address` is attached to, or none if the machine has no such.
cpu_set cpus_near(const topology& source, const std::string& address);

}  // namespace lockstep::detail
