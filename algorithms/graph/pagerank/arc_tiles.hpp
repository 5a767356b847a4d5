#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <lockstep/graph/csr_graph.hpp>
#include <lockstep/numa_array.hpp>
#include <lockstep/range.hpp>
#include <lockstep/runtime.hpp>

namespace lockstep::graph {

/// A graph's in-arcs, laid out for summing a value over each vertex's in-neighbours.
///
/// The plain loop over sparse rows misses the cache at most arcs, mispredicts the end of most rows
/// and waits for each addition in turn. So the adjacency matrix is cut both ways: its rows
/// (destinations) into blocks of about equal work, and its columns (sources) into segments whose
/// values fit the L2 cache, as in Zhang et al., "Making Caches Work for Graph Analytics", 2017.
///
/// Inside the tile where a block meets a segment, each row is cut into runs of a few arcs, and runs
/// of equal length form a group, which one unrolled loop can sum. A run is stored as 16-bit words:
///
///     row - block's first row,  source - segment's first source,  source - ...
class arc_tiles {
 public:
  using word = std::uint16_t;

  static constexpr unsigned segment_bits = 16;

  /// Longer runs save words and additions; shorter ones make fewer groups and less code.
  static constexpr std::size_t longest_run = 8;

  struct group {
    std::uint32_t runs;
    std::uint16_t segment;
    std::uint16_t run_length;
  };

  struct block {
    range rows;
    std::vector<group> groups;    ///< By segment, then by run length; none is empty.
    const word* words = nullptr;  ///< The groups' runs, back to back.
  };

  /// The layout depends on `in` alone, not on the runtime's workers.
  arc_tiles(runtime& rt, const adjacency& in);

  /// In row order; together they hold every row.
  std::span<const block> blocks() const noexcept { return blocks_; }

 private:
  numa_array<word> words_;
  std::vector<block> blocks_;
};

/// Copies a value for each in-arc of `block` from the order of the sparse rows to that of its runs.
/// `Real` is float or double.
template <class Real>
void arrange_by_run(const adjacency& in, const arc_tiles::block& block,
                    std::span<const Real> by_row, Real* by_run);

}  // namespace lockstep::graph
