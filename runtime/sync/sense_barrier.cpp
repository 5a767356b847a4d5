#include <utility>

#include <lockstep/sense_barrier.hpp>

#include "sync/arrival_tree.hpp"

namespace lockstep {
namespace {

using namespace detail;

// Wider than a tournament's: with no locality to gain, a level only pays once the queue is long.
constexpr std::size_t group_size = 16;

std::unique_ptr<arrival_tree> groups_if_many(std::size_t participants, const barrier_options&) {
  return arrival_tree::make(combining_tree(participants, group_size));
}

}  // namespace

sense_barrier::sense_barrier(std::size_t participants, std::function<void()> completion,
                             const barrier_options& options)
    : indexed_barrier({"sense_barrier", occupancy::seating::by_index, groups_if_many}, participants,
                      std::move(completion), options) {}

}  // namespace lockstep
