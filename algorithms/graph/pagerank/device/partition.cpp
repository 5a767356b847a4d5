#include "partition.hpp"

#include <algorithm>
#include <atomic>
#include <span>

namespace lockstep::graph {
namespace {

graph_part part_with(const device_schedule& schedule, range tasks) {
  const auto count_below = [](std::size_t limit, range all) {
    return std::clamp(limit, all.start(), all.stop()) - all.start();
  };
  const device_task& first = schedule.tasks[tasks.start()];
  const device_task& last = schedule.tasks[tasks.stop() - 1];
  const range rows(first.first_row, last.first_row + last.rows);
  return {.tasks = tasks,
          .rows = rows,
          .quads = {first.first_quad, last.first_quad + last.quads()},
          .hubs = count_below(schedule.hubs(), rows),
          .pieces = count_below(schedule.pieces(), tasks)};
}

std::vector<graph_part> cut_by_cost(const device_schedule& schedule, std::size_t devices) {
  const std::span tasks(schedule.tasks);
  std::uint64_t unassigned = 0;
  for (const device_task& task : tasks) unassigned += task.cost();

  std::vector<graph_part> parts;
  for (std::size_t next = 0; next < tasks.size();) {
    // Shared out anew each time, since a hub may have overfilled the part before.
    const std::uint64_t for_the_others = unassigned - unassigned / (devices - parts.size());
    const std::size_t start = next;
    do {
      unassigned -= tasks[next++].cost();
    } while (next < tasks.size() && (unassigned > for_the_others + tasks[next].cost() / 2 ||
                                     tasks[next].first_row == tasks[next - 1].first_row));
    parts.push_back(part_with(schedule, {start, next}));
  }
  return parts;
}

void find_ghosts(runtime& rt, const adjacency& in, const device_schedule& schedule,
                 graph_part& part) {
  std::vector<std::atomic<bool>> is_read(schedule.vertex_at.size());
  rt.for_each(part.tasks.size(), [&](range some) {
    for (const std::size_t i : some) {
      const std::size_t task = part.tasks.start() + i;
      for (std::size_t row = 0; row < schedule.tasks[task].rows; ++row) {
        for (const vertex source : schedule.sources(in, task, row)) {
          // Relaxed, since the loop's end publishes them. Looking first keeps hot lines shared.
          std::atomic<bool>& flag = is_read[source];
          if (!flag.load(std::memory_order_relaxed)) flag.store(true, std::memory_order_relaxed);
        }
      }
    }
  });

  for (std::uint32_t row = 0; row < is_read.size(); ++row) {
    if (part.rows.contains(row) || !is_read[schedule.vertex_at[row]]) continue;
    part.ghosts.push_back(row);
    if (row < part.rows.start()) ++part.own_column;
  }
}

void arrange_delivery(std::span<graph_part> parts, std::size_t from, std::size_t to) {
  graph_part& sender = parts[from];
  graph_part& receiver = parts[to];
  const auto first = std::ranges::lower_bound(receiver.ghosts, sender.rows.start());
  const std::span wanted(first, std::ranges::lower_bound(receiver.ghosts, sender.rows.stop()));
  if (wanted.empty()) return;

  const std::size_t column = 1 + static_cast<std::size_t>(first - receiver.ghosts.begin()) +
                             (from > to ? receiver.rows.size() : 0);
  receiver.deliveries.push_back({.sender = from,
                                 .outbox_start = sender.outbox.size(),
                                 .columns = {column, column + wanted.size()}});
  for (const std::uint32_t row : wanted) {
    sender.outbox.push_back(sender.own_column +
                            static_cast<std::uint32_t>(row - sender.rows.start()));
  }
}

}  // namespace

std::vector<graph_part> partition(runtime& rt, const adjacency& in, const device_schedule& schedule,
                                  std::size_t devices) {
  std::vector<graph_part> parts = cut_by_cost(schedule, devices);
  if (parts.size() == 1) return parts;

  for (graph_part& part : parts) find_ghosts(rt, in, schedule, part);
  // Each receiver starts with another sender, so that they do not all queue for one link.
  for (std::size_t distance = 1; distance < parts.size(); ++distance) {
    for (std::size_t to = 0; to < parts.size(); ++to) {
      arrange_delivery(parts, (to + distance) % parts.size(), to);
    }
  }
  return parts;
}

}  // namespace lockstep::graph
