#pragma once

#include <cstddef>
#include <cstdint>

namespace lockstep {

/// How a collective over buffers is carried out. All give the same bits. Where a forced one does
/// not apply to a call, that call is `sliced`. docs/collectives.md says which is picked when.
enum class collective_algorithm : std::uint8_t {
  automatic,     ///< What `LOCKSTEP_ALGORITHM` names, or else picked by size and topology.
  staged,        ///< Ranks copy their inputs aside and meet once. For inputs of up to one chunk.
  tree,          ///< Up and down the reduction tree, a chunk at a time.
  sliced,        ///< Each worker takes a slice from all the inputs straight to all the outputs.
  hierarchical,  ///< Sliced within each NUMA domain, and between the domains.
};

struct collective_options {
  collective_algorithm algorithm = collective_algorithm::automatic;

  /// How much a worker handles between two meetings, or as one piece of an asynchronous collective.
  /// It bounds the scratch memory, and is at most 1 GiB. Zero means `LOCKSTEP_CHUNK_BYTES`, or else
  /// 256 KiB.
  std::size_t chunk_bytes = 0;

  /// The last worker gets no ranks, and advances asynchronous collectives while the others compute.
  /// Ignored when there is only one worker.
  bool progress_worker = false;
};

}  // namespace lockstep
