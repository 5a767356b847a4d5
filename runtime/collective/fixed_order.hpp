// The one order in which values combine, whoever holds them.
//
// Over `total` values, the node of width 2w that starts at a multiple s of 2w joins the subtree at
// s with the subtree at s + w, if there is one. For five values: ((0 1) (2 3)) 4.
//
// Values sit in cells, and `join(left, right)` folds cell `right` into cell `left`. Folding a run
// of cells does every node that lies wholly inside it, which leaves the run's few complete subtrees
// in the cells where they start. Once the run is all the cells, cell 0 holds the result.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>

#include <lockstep/range.hpp>

namespace lockstep::detail {

/// Whether the node that joins `left` and `left + half` exists and lies inside `run`.
constexpr bool node_is_inside(range run, std::size_t total, std::size_t left, std::size_t half) {
  return left >= run.start() && left + half < run.stop() &&
         std::min(left + 2 * half, total) <= run.stop();
}

/// Where the right child of a node with several values starts.
constexpr std::size_t seam_of(range node) { return node.start() + std::bit_floor(node.size() - 1); }

/// Calls `visit(range)` for each of the largest subtrees of `node` that lie inside `run`, in order.
template <class Visit>
void for_each_subtree(range node, range run, const Visit& visit) {
  if (run.stop() <= node.start() || node.stop() <= run.start()) return;
  if (run.start() <= node.start() && node.stop() <= run.stop()) return visit(node);
  for_each_subtree({node.start(), seam_of(node)}, run, visit);
  for_each_subtree({seam_of(node), node.stop()}, run, visit);
}

/// Folds a run of cells that each hold one value.
template <class Join>
void fold_values(range run, std::size_t total, const Join& join) {
  for (std::size_t half = 1; half < run.size(); half *= 2) {
    for (std::size_t left = run.start() & ~(2 * half - 1); left < run.stop(); left += 2 * half) {
      if (node_is_inside(run, total, left, half)) join(left, left + half);
    }
  }
}

/// Folds a run whose parts are folded already, by doing the nodes that straddle a seam between two
/// parts. `seams` ascend, and `cell_of` turns each into the first cell of the part after it.
template <class Seams, class CellOf, class Join>
void fold_parts(range run, std::size_t total, const Seams& seams, const CellOf& cell_of,
                const Join& join) {
  for (std::size_t half = 1; half < run.size(); half *= 2) {
    std::size_t done = total;
    for (const auto& each : seams) {
      const std::size_t seam = cell_of(each);
      const std::size_t left = seam & ~(2 * half - 1);
      if (left == seam || left == done || seam >= run.stop()) continue;
      if (node_is_inside(run, total, left, half)) join(left, left + half);
      done = left;
    }
  }
}

}  // namespace lockstep::detail
