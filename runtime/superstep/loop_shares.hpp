// How workers divide one loop.
//
// Chunks are bundled into lots, each a subtree of the fixed order, and the lots are dealt out to
// the workers in topology order. A worker takes its own from the front, and then steals from the
// back of its nearest neighbours'. Finished lots are counted up the combining tree, and whoever
// completes a node folds a reduction's cells there.
//
// A worker reads the loop's description only after it has won a lot, and the loop cannot end before
// that lot is counted. So a worker may turn up at any time, even during a later loop, and nobody
// ever waits for one that has not.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <lockstep/detail/loop_body.hpp>
#include <lockstep/detail/wait.hpp>

#include "topology/combining_tree.hpp"
#include "workers/pool.hpp"

namespace lockstep::detail {

/// The lots of a loop, and whose they are.
class lot_plan {
 public:
  lot_plan() = default;
  lot_plan(std::size_t chunks, std::size_t workers) noexcept;

  std::size_t size() const noexcept { return size_; }

  /// A worker's first lot, or `size()` for one past the last worker.
  std::size_t first_of(std::size_t worker) const noexcept {
    return worker * each_ + std::min<std::size_t>(worker, spare_);
  }
  range lots_of(range workers) const noexcept {
    return {first_of(workers.start()), first_of(workers.stop())};
  }
  range chunks_in(range lots) const noexcept {
    return {std::min(lots.start() << shift_, chunks_), std::min(lots.stop() << shift_, chunks_)};
  }

 private:
  std::size_t chunks_ = 0;
  std::uint32_t shift_ = 0;
  std::uint32_t size_ = 0;
  std::uint32_t each_ = 0;
  std::uint32_t spare_ = 0;
};

class loop_shares {
 public:
  /// `wakes_leader` is for loops whose end the pool's leader awaits.
  loop_shares(pool& workers, const combining_tree& tree, bool wakes_leader);

  /// For the thread that starts a loop of at least two chunks, once the last loop has ended.
  void deal(const chunk_plan& plan, loop_body& body, first_failure& failure);
  bool is_done() const noexcept { return tallies_[combining_tree::root].count == lots_dealt_; }
  void conclude() noexcept;

  void take_own(std::size_t worker) noexcept;
  void steal(std::size_t worker) noexcept;
  bool has_lots_left() const noexcept;

 private:
  struct alignas(line_pair) share {
    std::atomic<std::uint64_t> window = 0;  // the end of the lots not yet taken, above their start
    std::atomic<std::uint64_t> finished = 0;
  };
  struct alignas(line_pair) tally {
    std::atomic<std::uint64_t> count = 0;
  };
  struct alignas(line_pair) block {
    std::byte bytes[line_pair];
  };

  struct alignas(line_pair) description {
    chunk_plan chunks;
    lot_plan lots;
    loop_body* body = nullptr;
    first_failure* failure = nullptr;
    block* cells = nullptr;
    std::size_t blocks_per_cell = 0;
  };

  void* cell(std::size_t lot) const noexcept { return loop_.cells + lot * loop_.blocks_per_cell; }
  void run(std::size_t lot) noexcept;
  void join(std::size_t left, std::size_t right) const noexcept {
    loop_.body->join(cell(left), cell(right), *loop_.failure);
  }
  bool has_lots(std::size_t worker) const noexcept;
  bool rob(std::size_t victim, std::size_t thief) noexcept;
  void count_finished(std::size_t owner, std::size_t lots) noexcept;
  void fold_node(std::size_t node) noexcept;

  pool& workers_;
  const combining_tree& tree_;
  bool wakes_leader_;
  std::vector<share> shares_;
  std::vector<tally> tallies_;
  description loop_;
  std::vector<block> cells_;
  std::uint64_t lots_dealt_ = 0;  // over all loops; the root's tally is never reset
};

}  // namespace lockstep::detail
