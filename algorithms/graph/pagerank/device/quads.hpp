#pragma once

#include <cstdint>

#include <lockstep/graph/csr_graph.hpp>
#include <lockstep/numa_array.hpp>
#include <lockstep/runtime.hpp>

#include "partition.hpp"
#include "schedule.hpp"

namespace lockstep::graph {

/// The sources of a part's arcs as its columns, stored as `device_task` describes.
numa_array<std::uint32_t> lay_out_quads(runtime& rt, const adjacency& in,
                                        const device_schedule& schedule, const graph_part& part);

}  // namespace lockstep::graph
