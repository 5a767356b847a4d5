// One collective's passage through a gateway, as one of its emissaries sees it, and the algorithms.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "transport/bundles.hpp"
#include "transport/ferry.hpp"
#include "transport/gateway.hpp"

namespace lockstep::detail {

/// What a gateway keeps between calls. The first emissary writes it, and the others read it after a
/// meeting.
struct quay {
  /// Where a round's messages arrived, by sender.
  struct arrivals {
    std::vector<const std::byte*> bundles;
    std::vector<const std::byte*> results;
  };

  explicit quay(const gateway& gate);

  subtree_table subtrees;
  ferry boat;
  std::vector<std::byte*> bundles;  // rooms in the next round, by receiver
  std::byte* result = nullptr;
  std::array<arrivals, 2> arrived;  // for odd and even rounds
  byte_buffer spare;
  std::vector<std::uint64_t> words;
};

struct passage {
  bool is_first() const noexcept { return self.index == 0; }
  transport& wire() const noexcept { return gate.wire(); }
  job work() const noexcept {
    return {agreed, self.desks, self.room, gate.own_ranks().start(), gate.total()};
  }

  /// Whether the transport should read and write the rank's own buffers, to spare a copy.
  bool lends_buffers() const noexcept { return self.owns_buffers && !wire().about().shares_memory; }

  /// Calls `visit(process)` for the others, in an order in which they do not all begin with one.
  template <class Visit>
  void for_each_other(const Visit& visit) const {
    for (const std::size_t other : range(gate.id() + 1, gate.processes())) visit(other);
    for (const std::size_t other : range(0, gate.id())) visit(other);
  }

  gateway& gate;
  quay& shared;
  emissary& self;
  const terms& agreed;
};

/// The algorithms. The emissaries have met and the call has begun; each ends with a meeting.
///
/// Every process gets every bundle, and does all the arithmetic that its ranks need.
bool reduce_whole(const passage& call, const bundles& layout);
/// The same for a short all-reduce with one rank in each process, where planning it would take as
/// long as doing it.
bool reduce_at_once(const passage& call);
bool can_reduce_at_once(const passage& call) noexcept;
/// Each process reduces a slice, and passes on the results.
bool reduce_sliced(const passage& call, const bundles& layout);
bool can_slice(const passage& call, const bundles& layout) noexcept;
/// The network does it, in an order of its own.
bool reduce_in_network(const passage& call);
bool can_reduce_in_network(const passage& call) noexcept;
/// For the collectives without arithmetic.
bool move_blocks(const passage& call);

}  // namespace lockstep::detail
