#include "schedule.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

namespace lockstep::graph {
namespace {

/// How many lanes of what depth hold a row. Shapes are numbered from the smallest.
struct row_shape {
  std::uint32_t lanes;
  std::uint32_t depth;

  static constexpr row_shape holding(std::size_t arcs, std::uint32_t lanes) {
    const std::size_t step = std::size_t{lanes} * device_task::quad_arcs;
    return {lanes, static_cast<std::uint32_t>((arcs + step - 1) / step)};
  }

  /// With as few lanes as will do. Requires `arcs <= device_task::most_arcs`.
  static constexpr row_shape holding(std::size_t arcs) {
    constexpr std::size_t lane_arcs = device_task::most_arcs / device_task::threads;
    return holding(arcs,
                   static_cast<std::uint32_t>(std::bit_ceil((arcs + lane_arcs - 1) / lane_arcs)));
  }

  constexpr std::size_t number() const {
    return static_cast<std::size_t>(std::countr_zero(lanes)) * device_task::most_depth + depth;
  }

  /// A thread takes several short rows, so that their tasks cost about as much as the others.
  std::size_t rows_in_a_task() const {
    if (lanes > 1) return device_task::threads / lanes;
    return std::size_t{device_task::threads} * std::max(1U, device_task::most_depth / (depth + 1));
  }
};

/// The hubs are class 0, and each shape is a class after them, from the largest.
constexpr std::size_t row_classes = row_shape::holding(device_task::most_arcs).number() + 2;

std::size_t class_of(std::size_t arcs) {
  return arcs > device_task::most_arcs ? 0 : row_classes - 1 - row_shape::holding(arcs).number();
}

/// Fills `sorted` with the vertices, in a stable counting sort. Returns where each class ends.
std::array<std::size_t, row_classes> sort_by_class(const adjacency& in, std::span<vertex> sorted) {
  std::array<std::size_t, row_classes> next{};
  for (vertex v = 0; v < sorted.size(); ++v) ++next[class_of(in.degree(v))];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), std::size_t{0});
  for (vertex v = 0; v < sorted.size(); ++v) sorted[next[class_of(in.degree(v))]++] = v;
  return next;
}

}  // namespace

device_schedule::device_schedule(const adjacency& in)
    : vertex_at(in.offsets().size() - 1), hub_starts{0} {
  const auto class_ends = sort_by_class(in, vertex_at);

  std::size_t row = 0;
  const auto add_task = [&](std::size_t rows, row_shape shape) {
    tasks.push_back(
        {.first_quad = tasks.empty() ? 0 : tasks.back().first_quad + tasks.back().quads(),
         .first_row = static_cast<std::uint32_t>(row),
         .rows = static_cast<std::uint32_t>(rows),
         .lanes = shape.lanes,
         .depth = shape.depth});
  };

  for (; row < class_ends.front(); ++row) {
    for (std::size_t left = in.degree(vertex_at[row]); left > 0;) {
      const std::size_t piece = std::min<std::size_t>(left, device_task::most_arcs);
      add_task(1, row_shape::holding(piece, device_task::threads));
      left -= piece;
    }
    hub_starts.push_back(static_cast<std::uint32_t>(tasks.size()));
  }
  for (const std::size_t end : class_ends) {
    for (; row < end; row += tasks.back().rows) {
      const auto shape = row_shape::holding(in.degree(vertex_at[row]));
      add_task(std::min(end - row, shape.rows_in_a_task()), shape);
    }
  }
}

std::span<const vertex> device_schedule::sources(const adjacency& in, std::size_t task,
                                                 std::size_t row) const {
  row += tasks[task].first_row;
  const auto all = in.neighbours(vertex_at[row]);
  if (row >= hubs()) return all;
  const auto rest = all.subspan((task - hub_starts[row]) * device_task::most_arcs);
  return rest.first(std::min<std::size_t>(rest.size(), device_task::most_arcs));
}

}  // namespace lockstep::graph
