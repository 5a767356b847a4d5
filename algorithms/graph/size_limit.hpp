#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace lockstep::graph {

/// Says why a graph of this size cannot be built here, if it cannot: too many vertices, or more
/// memory than the machine or its container has or than is allowed. Asking first spares an
/// out-of-memory kill.
std::optional<std::string> why_too_large(std::uint64_t vertices, std::uint64_t edges,
                                         std::uint64_t name_bytes = 0, bool weighted = false,
                                         std::optional<std::uint64_t> allowed_bytes = {});

}  // namespace lockstep::graph
