#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <span>

#include <lockstep/graph/csr_graph.hpp>

namespace lockstep::graph {

/// Writes a graph, with its weights, names and labels, in the binary format that `load` maps into
/// memory. The same graph always gives the same bytes.
///
/// The file appears whole or not at all. Throws `error`, and then leaves any old file as it was.
void save(runtime& rt, const csr_graph& graph, const std::filesystem::path& file);

/// Hands the same bytes to `write`, in order and on the calling thread.
void save(runtime& rt, const csr_graph& graph,
          const std::function<void(std::span<const std::byte>)>& write);

}  // namespace lockstep::graph
