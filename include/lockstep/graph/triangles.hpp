#pragma once

#include <cstdint>

#include <lockstep/graph/csr_graph.hpp>
#include <lockstep/numa_array.hpp>
#include <lockstep/runtime.hpp>

namespace lockstep::graph {

/// How many sets of three vertices have an edge between every two. Direction, weights and
/// self-loops are ignored.
///
/// Any thread may call this. It throws only if memory runs out.
std::uint64_t count_triangles(runtime& rt, const csr_graph& graph);

/// Each vertex's local clustering coefficient, as LDBC Graphalytics defines it: the arcs among its
/// k distinct in- and out-neighbours, over k (k - 1), or 0 if k < 2. An undirected edge is an arc
/// each way. Weights and self-loops are ignored.
///
/// The values have the same bits for any number of workers. Any thread may call this. It throws
/// only if memory runs out.
numa_array<double> lcc(runtime& rt, const csr_graph& graph);

}  // namespace lockstep::graph
