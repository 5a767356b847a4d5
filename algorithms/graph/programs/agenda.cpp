#include "agenda.hpp"

#include <algorithm>

#include "tasks.hpp"

namespace lockstep::detail::pregel {
namespace {

// In arcs, as a block's cost is. A task takes some microseconds, which repays a trip to a worker.
constexpr std::uint64_t least_task_cost = 1 << 13;
constexpr std::uint64_t mail_item_cost = 4;

}  // namespace

void agenda::draw_up(std::span<const active_block> active, const mail& letters, const mail& notices,
                     bool every_block) {
  const std::size_t none = map_.blocks().size();
  const auto block_at = [&](const mail& items, std::size_t i) {
    return i < items.size() ? map_.block_of(items[i].to) : none;
  };

  jobs_.clear();
  cost_ = 0;
  auto awake = active.begin();
  for (job next;; jobs_.push_back(next)) {
    while (awake != active.end() && awake->marks.awake == 0) ++awake;
    const std::size_t awake_block = awake != active.end() ? awake->block : none;
    const std::size_t letter = next.letters.stop();
    const std::size_t notice = next.notices.stop();
    const std::size_t block =
        every_block ? jobs_.size()
                    : std::min({awake_block, block_at(letters, letter), block_at(notices, notice)});
    if (block == none) break;

    const range vertices = map_.vertices_of(map_.blocks()[block].groups);
    const address beyond{.to = static_cast<vertex>(vertices.stop()), .from = 0};
    next = {.block = block,
            .letters = {letter, letters.seek({letter, letters.size()}, beyond)},
            .notices = {notice, notices.seek({notice, notices.size()}, beyond)},
            .cost_before = cost_};

    // Each vertex that runs is taken to be an average one of its block.
    const std::size_t items = next.letters.size() + next.notices.size();
    const std::size_t running = items + (block == awake_block ? (awake++)->marks.awake : 0);
    const std::uint64_t whole = map_.blocks()[block].cost;
    cost_ +=
        mail_item_cost * items +
        (every_block || running >= vertices.size() ? whole : whole * running / vertices.size());
  }
  tasks_ = task_count(cost_, least_task_cost, most_tasks_);
}

std::size_t agenda::first_job(std::size_t task) const {
  if (task == tasks_) return jobs_.size();
  const auto found = std::ranges::lower_bound(jobs_, cost_ * task / tasks_, {}, &job::cost_before);
  return static_cast<std::size_t>(found - jobs_.begin());
}

}  // namespace lockstep::detail::pregel
