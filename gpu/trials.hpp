// Each prints its findings, and throws if a result is wrong. A missed target is only printed.
#pragma once

#include <cstddef>
#include <istream>

#include <lockstep/device.hpp>

namespace lockstep::gpu {

void check_conformance(const device& gpu);
void race_reductions(const device& gpu, std::size_t bytes);
void race_staged_copies(const device& gpu, std::size_t bytes);

/// Times the peers' products with what write_graph wrote, and sets PageRank's time beside them.
void race_spmv(const device& gpu, std::istream& graph, double iteration_seconds);

}  // namespace lockstep::gpu
