#pragma once

#include <span>

#include <lockstep/graph/csr_graph.hpp>
#include <lockstep/runtime.hpp>

#include "block_map.hpp"
#include "mail.hpp"
#include "routing_state.hpp"

namespace lockstep::detail::pregel {

/// Fills `notices` with an address for each copy of each post. The messages stay in their slots.
/// Tasks take equal numbers of copies, so they share a hub.
void push_posts(runtime& rt, const graph::csr_graph& graph, const block_map& map,
                const post_marks& posted, std::span<const active_block> active, mail& notices);

}  // namespace lockstep::detail::pregel
