#include "resident_part.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <string>
#include <type_traits>
#include <utility>

#include <lockstep/numa_array.hpp>

#include "quads.hpp"
#include "requirements.hpp"

namespace lockstep::graph {
namespace {

constexpr const char* kernel_source =
#include "pagerank.cl.inc"
    ;

template <class Real>
std::string kernel_options() {
  return std::string("-DREAL=") + (std::is_same_v<Real, float> ? "float" : "double") +
         " -DGROUP=" + std::to_string(device_task::threads) +
         " -DSLICE=" + std::to_string(device_task::slice_lanes);
}

/// One group would be slow to read a large graph's totals, but each adds to the download.
constexpr std::size_t most_finishing_groups = 16;

std::size_t finishing_groups(const graph_part& part) {
  return std::min(part.tasks.size() / device_task::threads + 1, most_finishing_groups);
}

template <class T>
std::uint32_t count_of(const device_buffer<T>& buffer) {
  return static_cast<std::uint32_t>(buffer.size());
}

template <class T>
grid group_for_each(const device_buffer<T>& buffer) {
  return {.groups = {count_of(buffer), 1, 1}, .threads = {device_task::threads, 1, 1}};
}

/// The part's tasks, with its own rows and quads counted from zero.
std::vector<device_task> local_tasks(const device_schedule& schedule, const graph_part& part) {
  std::vector<device_task> tasks;
  tasks.reserve(part.tasks.size());
  for (const std::size_t t : part.tasks) {
    device_task& task = tasks.emplace_back(schedule.tasks[t]);
    task.first_quad -= part.quads.start();
    task.first_row -= static_cast<std::uint32_t>(part.rows.start());
  }
  return tasks;
}

std::vector<std::uint32_t> local_hub_starts(const device_schedule& schedule,
                                            const graph_part& part) {
  std::vector<std::uint32_t> starts(part.hubs + 1);
  for (std::size_t hub = 1; hub <= part.hubs; ++hub) {
    starts[hub] = schedule.hub_starts[part.rows.start() + hub] -
                  static_cast<std::uint32_t>(part.tasks.start());
  }
  return starts;
}

}  // namespace

template <class Real>
void resident_part<Real>::require_room(const device& where, const graph_part& part) {
  const std::uint64_t rows = part.rows.size() * sizeof(Real);
  const std::uint64_t columns = part.columns() * sizeof(Real);
  const std::array<std::uint64_t, 8> buffers{
      part.quads.size() * device_task::quad_arcs * sizeof(std::uint32_t),
      rows,
      rows,
      columns,
      columns,
      part.outbox.size() * sizeof(std::uint32_t),
      part.outbox.size() * sizeof(Real),
      part.tasks.size() * (sizeof(device_task) + sizeof(task_totals) + sizeof(double))};
  require_memory(where.info(), buffers);
}

template <class Real>
resident_part<Real>::resident_part(runtime& rt, const device& where, const csr_graph& graph,
                                   const device_schedule& schedule, const graph_part& part)
    : rows_(part.rows),
      own_column_(part.own_column),
      deliveries_(part.deliveries),
      code_(where.compile_portable(kernel_source, kernel_options<Real>())),
      tasks_(where, part.tasks.size()),
      quads_(where, part.quads.size() * device_task::quad_arcs),
      hub_starts_(where, part.hubs + 1),
      fractions_(where, part.rows.size()),
      ranks_(where, part.rows.size()),
      shares_(where, part.columns()),
      next_shares_(where, part.columns()),
      outbox_columns_(where, part.outbox.size()),
      outbox_(where, part.outbox.size()),
      piece_sums_(where, part.pieces),
      task_totals_(where, part.tasks.size()),
      group_totals_(where, finishing_groups(part)),
      totals_on_host_(where, finishing_groups(part)) {
  upload(rt, graph, schedule, part);
}

template <class Real>
void resident_part<Real>::upload(runtime& rt, const csr_graph& graph,
                                 const device_schedule& schedule, const graph_part& part) {
  const numa_array<Real> zeros(rt, part.columns(), {.pages = page_placement::on_demand});
  numa_array<Real> fractions(rt, rows_.size());
  rt.for_each(rows_.size(), [&](range some) {
    for (const std::size_t i : some) {
      fractions[i] = arc_fraction<Real>(graph.out().degree(schedule.vertex_at[rows_.start() + i]));
    }
  });

  stream work(where());
  work.copy(lay_out_quads(rt, graph.in(), schedule, part), quads_);
  work.copy(local_tasks(schedule, part), tasks_);
  work.copy(local_hub_starts(schedule, part), hub_starts_);
  work.copy(part.outbox, outbox_columns_);
  work.copy(fractions, fractions_);
  work.copy(std::span(zeros).first(rows_.size()), ranks_);
  work.copy(zeros, shares_);
  work.copy(zeros, next_shares_);
  work.wait();
}

template <class Real>
void resident_part<Real>::update(stream& work, const update_rule<Real>& rule) const {
  work.launch(update_tasks_, group_for_each(tasks_), rule, fractions_, ranks_, next_shares_,
              own_column_, tasks_, quads_, shares_, count_of(piece_sums_), piece_sums_,
              task_totals_);
  work.launch(finish_, group_for_each(group_totals_), rule, fractions_, ranks_, next_shares_,
              own_column_, count_of(hub_starts_) - 1, hub_starts_, piece_sums_, count_of(tasks_),
              task_totals_, group_totals_);
  work.launch(pack_, grid::covering(outbox_.size()), std::uint64_t{outbox_.size()}, outbox_columns_,
              next_shares_, outbox_);
  work.copy(group_totals_, totals_on_host_);
}

template <class Real>
void resident_part<Real>::receive(stream& work, std::span<const resident_part> parts) const {
  for (const auto& [sender, outbox_start, columns] : deliveries_) {
    work.copy(parts[sender].outbox_.slice(outbox_start, columns.size()),
              next_shares_.slice(columns.start(), columns.size()));
  }
}

template <class Real>
exact_totals resident_part<Real>::advance() {
  std::swap(shares_, next_shares_);
  return std::reduce(totals_on_host_.begin(), totals_on_host_.end());
}

template <class Real>
void resident_part<Real>::download(runtime& rt, const device_schedule& schedule,
                                   std::span<Real> by_vertex) const {
  numa_array<Real> by_row(rt, rows_.size());
  stream work(where());
  work.copy(ranks_, by_row);
  work.wait();
  rt.for_each(rows_.size(), [&](range some) {
    for (const std::size_t i : some) by_vertex[schedule.vertex_at[rows_.start() + i]] = by_row[i];
  });
}

template class resident_part<float>;
template class resident_part<double>;

}  // namespace lockstep::graph
