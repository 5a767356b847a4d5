#include <utility>

#include <lockstep/tournament_barrier.hpp>

#include "sync/arrival_tree.hpp"

namespace lockstep {
namespace {

using namespace detail;

std::unique_ptr<arrival_tree> draw(std::size_t participants, const barrier_options& options) {
  // Two play one match on any machine, and a crowd too large to lay out has no shape to follow.
  if (participants <= 2 || participants > layout::max_workers) {
    return arrival_tree::make(combining_tree(participants, combining_tree::default_fan_in));
  }
  return arrival_tree::make(combining_tree(barrier_layout(participants, options), participants));
}

}  // namespace

tournament_barrier::tournament_barrier(std::size_t participants, std::function<void()> completion,
                                       const barrier_options& options)
    : indexed_barrier({"tournament_barrier", occupancy::seating::by_index, draw}, participants,
                      std::move(completion), options) {}

}  // namespace lockstep
