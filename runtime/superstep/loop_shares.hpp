// How workers divide one loop.
//
// The lots are dealt out to the workers in topology order. A worker takes its own from the front,
// and then steals from the back of its nearest neighbours'. Finished lots are counted up the
// combining tree, and whoever completes a node folds a reduction's cells there.
//
// A worker looks at the loop only after it has won a lot, and the loop cannot end before that lot
// is counted. So a worker may turn up at any time, even during a later loop, and nobody ever waits
// for one that has not.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "superstep/loop.hpp"
#include "topology/combining_tree.hpp"
#include "trace/stint.hpp"
#include "workers/pool.hpp"

namespace lockstep::detail {

class loop_shares {
 public:
  /// The dealer starts a loop and sees it to its end. The others are guests.
  enum class part : std::uint8_t { dealer, guest };

  /// `wakes_leader` is for loops whose end the pool's leader awaits.
  loop_shares(pool& workers, const combining_tree& tree, bool wakes_leader);

  /// For the dealer, in this order, and for a loop of at least two chunks.
  void deal(loop& work, const chunk_plan& plan, loop_body& body, first_failure& failure,
            const tracing::tag& traced);
  bool is_done() const noexcept { return tallies_[combining_tree::root].count == lots_owed_; }
  void conclude(const loop& work) noexcept;

  /// Returns how many lots the worker ran.
  std::size_t take_own(std::size_t worker, part role) noexcept;
  void steal(std::size_t worker, part role) noexcept;

  bool has_lots(std::size_t worker) const noexcept;
  bool has_lots_left() const noexcept;

 private:
  using description = loop::description;

  struct alignas(line_pair) share {
    std::atomic<std::uint64_t> window = 0;  // the end of the lots not yet taken, above their start
    const description* work = nullptr;      // published by the window
    tracing::tag traced;                    // likewise
    std::atomic<std::uint64_t> finished = 0;
    // A loop's body usually starts by reading the result of the loop before, so this is prefetched.
    // Relaxed: it is never followed.
    std::atomic<const void*> last_result = nullptr;
  };
  struct alignas(line_pair) tally {
    std::atomic<std::uint64_t> count = 0;
    alignas(32) std::byte rider[32];
  };
  struct alignas(line_pair) block {
    std::byte bytes[line_pair];
  };

  void run(const description& work, std::size_t lot) noexcept;
  bool rob(std::size_t victim, std::size_t thief, part role) noexcept;
  void count_finished(std::size_t owner, std::size_t lots, part role) noexcept;
  void fold_node(const description& work, std::size_t node) noexcept;

  pool& workers_;
  const combining_tree& tree_;
  bool wakes_leader_;
  std::vector<share> shares_;
  std::vector<tally> tallies_;

  // The dealer's alone. The root's tally is never reset, and the dealer does not add to it.
  alignas(line_pair) std::vector<block> cells_;
  std::uint64_t lots_owed_ = 0;
  const void* last_result_ = nullptr;
};

}  // namespace lockstep::detail
