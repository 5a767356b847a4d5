#include "superstep/loop_shares.hpp"

#include "collective/fixed_order.hpp"

namespace lockstep::detail {
namespace {

constexpr std::uint64_t one_from_the_back = std::uint64_t{1} << 32;
constexpr std::size_t start_of(std::uint64_t window) { return window % one_from_the_back; }
constexpr std::size_t stop_of(std::uint64_t window) { return window / one_from_the_back; }

void* cell(const loop::description& work, std::size_t lot) {
  return lot == work.rider ? work.rider_cell : work.cells + lot * work.cell_stride;
}

auto joiner(const loop::description& work) {
  return [&work](std::size_t left, std::size_t right) {
    work.body->join(cell(work, left), cell(work, right), *work.failure);
  };
}

}  // namespace

loop_shares::loop_shares(pool& workers, const combining_tree& tree, bool wakes_leader)
    : workers_(workers),
      tree_(tree),
      wakes_leader_(wakes_leader),
      shares_(tree.members()),
      tallies_(tree.nodes().size()) {}

void loop_shares::deal(loop& work, const chunk_plan& plan, loop_body& body, first_failure& failure,
                       const tracing::tag& traced) {
  if (plan != work.shared.chunks) work.even_runs = 0;
  const lot_plan lots(plan.size(), shares_.size(), work.even_runs);
  const std::size_t blocks = (body.cell_size() + sizeof(block) - 1) / sizeof(block);
  if (cells_.size() < lots.size() * blocks) cells_.resize(lots.size() * blocks);
  description now{&body,
                  &failure,
                  plan,
                  lots,
                  reinterpret_cast<std::byte*>(cells_.data()),
                  blocks * sizeof(block)};
  if (const auto& seams = tree_[combining_tree::root].seams; !seams.empty()) {
    auto& room = tallies_[combining_tree::root].rider;
    now.rider =
        blocks > 0 && body.cell_size() <= sizeof room ? lots.first_of(seams.back()) : lots.size();
    now.rider_cell = room;
  }
  if (now != work.shared) work.shared = now;
  lots_owed_ += lots.size();

  // Worker 0's share comes last, or a worker still stealing from the last loop would start there.
  for (std::size_t worker = std::min(shares_.size(), lots.size()); worker-- > 0;) {
    const range own = lots.lots_of({worker, worker + 1});
    shares_[worker].work = &work.shared;
    shares_[worker].traced = traced;
    shares_[worker].last_result.store(last_result_, std::memory_order_relaxed);
    // Release: pairs with the read-modify-write that wins a lot.
    shares_[worker].window.store(own.stop() * one_from_the_back + own.start(),
                                 std::memory_order_release);
  }
}

void loop_shares::run(const description& work, std::size_t lot) noexcept {
  work.body->run(work.chunks, work.lots.chunks_in({lot, lot + 1}), cell(work, lot), *work.failure);
  workers_.beat();
}

std::size_t loop_shares::take_own(std::size_t worker, part role) noexcept {
  share& own = shares_[worker];
  __builtin_prefetch(own.last_result.load(std::memory_order_relaxed));
  std::size_t taken = 0;
  tracing::stint timed;
  do {
    // With nothing left, this pushes the start past the end: the window is just as empty.
    const std::uint64_t window = own.window++;
    if (start_of(window) >= stop_of(window)) break;
    if (taken == 0) timed.begin(own.traced);
    run(*own.work, start_of(window));
    ++taken;
  } while (has_lots(worker));
  timed.end(tracing::worker_party(worker));
  if (taken > 0) count_finished(worker, taken, role);
  return taken;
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
bool loop_shares::rob(std::size_t victim, std::size_t thief, part role) noexcept {
  share& theirs = shares_[victim];
  for (std::uint64_t seen = theirs.window; start_of(seen) < stop_of(seen); seen = theirs.window) {
    if (has_lots(thief)) return false;
    if (!theirs.window.compare_exchange_weak(seen, seen - one_from_the_back)) continue;
    tracing::stint timed;
    timed.begin(theirs.traced);
    run(*theirs.work, stop_of(seen) - 1);
    timed.end(tracing::worker_party(thief));
    count_finished(victim, 1, role);
  }
  return true;
}

// Each thief goes onwards from itself, so thieves start on different victims.
void loop_shares::steal(std::size_t worker, part role) noexcept {
  range searched(worker, worker + 1);
  for (std::size_t node = tree_.entry(worker); node != combining_tree::no_parent;
       node = tree_[node].parent) {
    const range near = tree_[node].members;
    for (std::size_t step = 1; step < near.size(); ++step) {
      const std::size_t victim = near.start() + (worker - near.start() + step) % near.size();
      if (!searched.contains(victim) && !rob(victim, worker, role)) return;
    }
    searched = near;
  }
}

void loop_shares::count_finished(std::size_t owner, std::size_t lots, part role) noexcept {
  // Says whether `lots` complete the total, and if so leaves the counter ready for the next loop.
  const auto completes = [&lots](std::atomic<std::uint64_t>& counter, std::size_t total) {
    if (lots == total) return true;
    if (counter.fetch_add(lots) + lots != total) return false;
    counter.store(0, std::memory_order_relaxed);  // published by the count at the root
    lots = total;
    return true;
  };

  const description& work = *shares_[owner].work;
  const range own = work.lots.lots_of({owner, owner + 1});
  if (!completes(shares_[owner].finished, own.size())) return;
  if (work.cell_stride > 0) fold_values(own, work.lots.size(), joiner(work));

  std::size_t node = tree_.entry(owner);
  for (; node != combining_tree::root; node = tree_[node].parent) {
    if (!completes(tallies_[node].count, work.lots.lots_of(tree_[node].members).size())) return;
    fold_node(work, node);
  }
  if (role == part::dealer) {
    lots_owed_ -= lots;
    return;
  }
  tallies_[node].count += lots;
  if (wakes_leader_) workers_.wake_leader();
}

void loop_shares::fold_node(const description& work, std::size_t node) noexcept {
  if (work.cell_stride == 0) return;
  fold_parts(
      work.lots.lots_of(tree_[node].members), work.lots.size(), tree_[node].seams,
      [&](std::size_t worker) { return work.lots.first_of(worker); }, joiner(work));
}

void loop_shares::conclude(const loop& work) noexcept {
  fold_node(work.shared, combining_tree::root);
  last_result_ = work.shared.body->result_address();
  work.shared.body->deliver(cell(work.shared, 0), *work.shared.failure);
}

}  // namespace lockstep::detail
