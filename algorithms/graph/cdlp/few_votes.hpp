#pragma once

#include <cstddef>

#include <lockstep/graph/vertex.hpp>

namespace lockstep::graph::voting {

/// How many values after the last vote must be readable. They may be anything.
inline constexpr std::size_t vote_slack = 16;

/// Finds the commonest of a few labels by comparing all pairs in vector registers.
struct few_votes_kernel {
  /// The smallest of the commonest of `count` votes, of which there is at least one.
  vertex (*winner)(const vertex* votes, std::size_t count);
  /// Beyond this many votes a hash table is faster.
  std::size_t most_votes;
};

/// For this CPU.
few_votes_kernel choose_few_votes_kernel();

}  // namespace lockstep::graph::voting
