#pragma once

#include <lockstep/topology.hpp>

namespace lockstep::test {

/// 128 cores: two packages, each with two NUMA nodes of four L3s.
inline topology big_server() { return topology::synthetic("pack:2 numa:2 l3:4 core:8 pu:1"); }

/// 30 cores in groups whose sizes are not powers of two, with SMT.
inline topology odd_server() { return topology::synthetic("pack:2 numa:1 l3:3 core:5 pu:2"); }

}  // namespace lockstep::test
