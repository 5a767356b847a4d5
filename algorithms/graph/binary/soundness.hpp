#pragma once

#include <optional>
#include <string_view>

#include "../graph_builder.hpp"

namespace lockstep::graph::binary {

/// Says which promise of a `csr_graph` these parts would break, if any. A checksum shows only that
/// a file is as it was written, and algorithms index by what they find in it.
std::optional<std::string_view> why_unsound(runtime& rt, const graph_parts& parts);

}  // namespace lockstep::graph::binary
