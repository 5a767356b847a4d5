#include "quads.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <span>
#include <vector>

#include "../../radix_sort.hpp"

namespace lockstep::graph {
namespace {

numa_array<std::uint32_t> columns_by_vertex(runtime& rt, const device_schedule& schedule,
                                            const graph_part& part) {
  numa_array<std::uint32_t> column_of(rt, schedule.vertex_at.size(),
                                      {.pages = page_placement::interleaved});
  const std::span ghosts(part.ghosts);
  std::uint32_t next = 1;
  const auto number = [&](const auto& rows) {
    for (const std::size_t row : rows) column_of[schedule.vertex_at[row]] = next++;
  };
  number(ghosts.first(part.own_column - 1));
  number(part.rows);
  number(ghosts.subspan(part.own_column - 1));
  return column_of;
}

/// Deals the columns of one of a task's rows to its lanes. `words` starts at the task's first quad.
void deal(const device_task& task, std::size_t row, std::span<const std::uint32_t> columns,
          std::uint32_t* words) {
  constexpr std::size_t slice = device_task::slice_lanes;
  constexpr std::size_t arcs = device_task::quad_arcs;
  const int lane_bits = std::countr_zero(task.lanes);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const std::size_t lane = row * task.lanes + (i & (task.lanes - 1));
    const std::size_t turn = i >> lane_bits;
    const std::size_t quad = (lane / slice * task.depth + turn / arcs) * slice + lane % slice;
    words[quad * arcs + turn % arcs] = columns[i];
  }
}

}  // namespace

numa_array<std::uint32_t> lay_out_quads(runtime& rt, const adjacency& in,
                                        const device_schedule& schedule, const graph_part& part) {
  const auto column_of = columns_by_vertex(rt, schedule, part);
  numa_array<std::uint32_t> words(rt, part.quads.size() * device_task::quad_arcs,
                                  {.pages = page_placement::on_demand});

  rt.for_each(part.tasks.size(), [&](range some) {
    std::vector<std::uint32_t> scratch(std::size_t{2} * device_task::most_arcs);
    for (const std::size_t i : some) {
      const std::size_t t = part.tasks.start() + i;
      const device_task& task = schedule.tasks[t];
      std::uint32_t* const first =
          words.data() + (task.first_quad - part.quads.start()) * device_task::quad_arcs;
      for (std::size_t row = 0; row < task.rows; ++row) {
        const auto sources = schedule.sources(in, t, row);
        const auto columns = std::span(scratch).first(sources.size());
        std::ranges::transform(sources, columns.begin(), [&](vertex v) { return column_of[v]; });
        // In order, so that neighbouring threads read neighbouring shares. Columns ascend with the
        // rows, so it is the same order in any partition.
        deal(task, row, radix_sort<32>(columns, std::span(scratch).last(columns.size())), first);
      }
    }
  });
  return words;
}

}  // namespace lockstep::graph
