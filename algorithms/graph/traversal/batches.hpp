// The operations on frontiers for kernels that keep state of their own for each worker.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <lockstep/graph/detail/arc_run.hpp>
#include <lockstep/graph/frontier.hpp>

namespace lockstep::graph::traversing {

using detail::arc_run;

struct batches {
  /// Calls `visit(worker, runs)` for batches of about equal work that cover the frontier's arcs,
  /// which are in `graph.out()` or, backward, in `graph.in()`. A worker's calls never overlap.
  static void for_each(traversal& walk, const frontier& front,
                       traversal::callback<std::size_t, std::span<const arc_run>> visit,
                       heading way = heading::forward);

  /// Replaces the frontier with what `supply(worker, list)` appends to a list, for each worker
  /// below `suppliers`, which is at most their number. The vertices must exist and differ. `about`
  /// guesses how many there are: if few, this thread makes all the calls.
  static void assemble(traversal& walk, frontier& front, std::size_t suppliers, std::size_t about,
                       traversal::callback<std::size_t, std::vector<vertex>&> supply);
};

}  // namespace lockstep::graph::traversing
