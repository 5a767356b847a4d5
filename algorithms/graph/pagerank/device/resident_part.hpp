#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <lockstep/device_buffer.hpp>
#include <lockstep/graph/csr_graph.hpp>
#include <lockstep/recovery.hpp>
#include <lockstep/runtime.hpp>
#include <lockstep/stream.hpp>

#include "../update_rule.hpp"
#include "exact_totals.hpp"
#include "partition.hpp"
#include "schedule.hpp"

namespace lockstep::graph {

/// A part of a graph in a device's memory, with the kernels that work on it.
template <class Real>
class resident_part {
 public:
  /// Throws `device_error` if the part could not be put there.
  static void require_room(const device& where, const graph_part& part);

  /// Lays the part out and uploads it. All ranks and shares start as zero.
  resident_part(runtime& rt, const device& where, const csr_graph& graph,
                const device_schedule& schedule, const graph_part& part);

  const device& where() const { return ranks_.where(); }
  bool has_ghosts() const { return !deliveries_.empty(); }

  /// Queues the next ranks and shares, the outbox and the totals.
  void update(stream& work, const update_rule<Real>& rule) const;

  /// Queues the copies of the ghosts' next shares, once every part has finished `update`.
  void receive(stream& work, std::span<const resident_part> parts) const;

  /// Ends a superstep whose work has finished, and returns the part's totals.
  exact_totals advance();

  void keep_in(kept_state& state, const std::string& name) {
    state.keep("ranks of part " + name, ranks_);
    state.keep("shares of part " + name, shares_);
  }

  /// Writes the ranks of the part's vertices, and leaves the others.
  void download(runtime& rt, const device_schedule& schedule, std::span<Real> by_vertex) const;

 private:
  /// The kernels' `totals`, which never leave the device.
  struct task_totals {
    double sink_rank;
    Real change;
    std::uint32_t moving;
  };

  void upload(runtime& rt, const csr_graph& graph, const device_schedule& schedule,
              const graph_part& part);

  range rows_;
  std::uint32_t own_column_;
  std::vector<graph_part::delivery> deliveries_;

  program code_;
  kernel update_tasks_ = code_.kernel("update_tasks");
  kernel finish_ = code_.kernel("finish");
  kernel pack_ = code_.kernel("pack");

  device_buffer<device_task> tasks_;
  device_buffer<std::uint32_t> quads_;
  device_buffer<std::uint32_t> hub_starts_;
  device_buffer<Real> fractions_;
  device_buffer<Real> ranks_;
  device_buffer<Real> shares_;
  device_buffer<Real> next_shares_;
  device_buffer<std::uint32_t> outbox_columns_;
  device_buffer<Real> outbox_;
  device_buffer<double> piece_sums_;
  device_buffer<task_totals> task_totals_;
  device_buffer<exact_totals> group_totals_;
  pinned_buffer<exact_totals> totals_on_host_;
};

}  // namespace lockstep::graph
