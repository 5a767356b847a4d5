#include "superstep/loop_shares.hpp"

#include <algorithm>

#include "collective/fixed_order.hpp"

namespace lockstep::detail {
namespace {

// Taking a lot costs an atomic add; a loop ends about half a lot late. This also bounds the cells.
constexpr std::size_t most_lots_per_worker = 128;

constexpr std::uint64_t one_from_the_back = std::uint64_t{1} << 32;
constexpr std::size_t start_of(std::uint64_t window) { return window % one_from_the_back; }
constexpr std::size_t stop_of(std::uint64_t window) { return window / one_from_the_back; }

}  // namespace

lot_plan::lot_plan(std::size_t chunks, std::size_t workers) noexcept : chunks_(chunks) {
  if (chunks == 0) return;
  while ((chunks - 1) >> shift_ >= workers * most_lots_per_worker) ++shift_;
  size_ = static_cast<std::uint32_t>((chunks - 1) >> shift_) + 1;
  each_ = size_ / static_cast<std::uint32_t>(workers);
  spare_ = size_ % static_cast<std::uint32_t>(workers);
}

loop_shares::loop_shares(pool& workers, const combining_tree& tree, bool wakes_leader)
    : workers_(workers),
      tree_(tree),
      wakes_leader_(wakes_leader),
      shares_(tree.members()),
      tallies_(tree.nodes().size()) {}

void loop_shares::deal(const chunk_plan& plan, loop_body& body, first_failure& failure) {
  const lot_plan lots(plan.size(), shares_.size());
  const std::size_t blocks_per_cell = (body.cell_size() + sizeof(block) - 1) / sizeof(block);
  if (cells_.size() < lots.size() * blocks_per_cell) cells_.resize(lots.size() * blocks_per_cell);
  loop_ = {plan, lots, &body, &failure, cells_.data(), blocks_per_cell};
  lots_dealt_ += lots.size();

  // The leader's share comes last, or a worker still stealing from the last loop would start there.
  for (std::size_t worker = shares_.size(); worker-- > 0;) {
    const range own = lots.lots_of({worker, worker + 1});
    // Release: pairs with the read-modify-write that wins a lot.
    shares_[worker].window.store(own.stop() * one_from_the_back + own.start(),
                                 std::memory_order_release);
  }
}

void loop_shares::run(std::size_t lot) noexcept {
  loop_.body->run(loop_.chunks, loop_.lots.chunks_in({lot, lot + 1}), cell(lot), *loop_.failure);
  workers_.beat();
}

void loop_shares::take_own(std::size_t worker) noexcept {
  __builtin_prefetch(&loop_);
  __builtin_prefetch(&loop_.failure);
  std::size_t taken = 0;
  while (true) {
    // A miss pushes the start past the end, which leaves the window just as empty.
    const std::uint64_t window = shares_[worker].window++;
    if (start_of(window) >= stop_of(window)) break;
    run(start_of(window));
    ++taken;
    if (start_of(window) + 1 == stop_of(window)) break;
  }
  if (taken > 0) count_finished(worker, taken);
}

bool loop_shares::has_lots(std::size_t worker) const noexcept {
  const std::uint64_t window = shares_[worker].window;
  return start_of(window) < stop_of(window);
}

bool loop_shares::has_lots_left() const noexcept {
  for (std::size_t worker = 0; worker < shares_.size(); ++worker) {
    if (has_lots(worker)) return true;
  }
  return false;
}

// Returns false if the thief has lots of its own again, which means that another loop has begun.
bool loop_shares::rob(std::size_t victim, std::size_t thief) noexcept {
  std::atomic<std::uint64_t>& window = shares_[victim].window;
  for (std::uint64_t seen = window; start_of(seen) < stop_of(seen); seen = window) {
    if (has_lots(thief)) return false;
    if (!window.compare_exchange_weak(seen, seen - one_from_the_back)) continue;
    run(stop_of(seen) - 1);
    count_finished(victim, 1);
  }
  return true;
}

// Each thief goes outwards from itself, so thieves start on different victims.
void loop_shares::steal(std::size_t worker) noexcept {
  range searched(worker, worker + 1);
  for (std::size_t node = tree_.entry(worker); node != combining_tree::no_parent;
       node = tree_[node].parent) {
    const range near = tree_[node].members;
    for (std::size_t step = 1; step < near.size(); ++step) {
      const std::size_t victim = near.start() + (worker - near.start() + step) % near.size();
      if (!searched.contains(victim) && !rob(victim, worker)) return;
    }
    searched = near;
  }
}

void loop_shares::count_finished(std::size_t owner, std::size_t lots) noexcept {
  // Says whether `lots` complete the total, and if so leaves the counter ready for the next loop.
  const auto completes = [&lots](std::atomic<std::uint64_t>& counter, std::size_t total) {
    if (lots == total) return true;
    if (counter.fetch_add(lots) + lots != total) return false;
    counter.store(0, std::memory_order_relaxed);  // published by the count at the root
    lots = total;
    return true;
  };

  const range own = loop_.lots.lots_of({owner, owner + 1});
  if (!completes(shares_[owner].finished, own.size())) return;
  if (loop_.blocks_per_cell > 0) {
    fold_values(own, loop_.lots.size(), [this](auto left, auto right) { join(left, right); });
  }
  std::size_t node = tree_.entry(owner);
  for (; node != combining_tree::root; node = tree_[node].parent) {
    if (!completes(tallies_[node].count, loop_.lots.lots_of(tree_[node].members).size())) return;
    fold_node(node);
  }
  tallies_[node].count += lots;
  if (wakes_leader_) workers_.wake_leader();
}

void loop_shares::fold_node(std::size_t node) noexcept {
  if (loop_.blocks_per_cell == 0) return;
  fold_parts(
      loop_.lots.lots_of(tree_[node].members), loop_.lots.size(), tree_[node].seams,
      [this](std::size_t worker) { return loop_.lots.first_of(worker); },
      [this](auto left, auto right) { join(left, right); });
}

void loop_shares::conclude() noexcept {
  fold_node(combining_tree::root);
  loop_.body->deliver(cell(0), *loop_.failure);
}

}  // namespace lockstep::detail
