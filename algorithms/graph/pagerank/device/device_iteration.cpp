#include "device_iteration.hpp"

#include "partition.hpp"

namespace lockstep::graph {

template <class Real>
device_iteration<Real>::device_iteration(runtime& rt, const csr_graph& graph,
                                         std::span<const device> devices)
    : schedule_(graph.in()) {
  const std::vector<graph_part> parts = partition(rt, graph.in(), schedule_, devices.size());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    resident_part<Real>::require_room(devices[i], parts[i]);
  }
  for (std::size_t i = 0; i < parts.size(); ++i) {
    parts_.emplace_back(rt, devices[i], graph, schedule_, parts[i]);
  }
}

// A round without damping sets the ranks, spreads the shares and counts the sinks. It also makes a
// driver that compiles at the first launch do so as part of the preparation.
template <class Real>
double device_iteration<Real>::start(runtime& rt, double rank) {
  const update_rule<Real> constant{.base = rank};
  superstep step(rt);
  const auto round = add_round(step, constant);
  step.run();
  return round.value().sink_rank;
}

template <class Real>
value_node<totals<double>> device_iteration<Real>::add_round(superstep& step,
                                                             const update_rule<Real>& rule) {
  const auto total = step.task("total", [this] {
    exact_totals all;
    for (resident_part<Real>& part : parts_) all = all + part.advance();
    return all.rounded();
  });

  std::vector<node> updates;
  for (const resident_part<Real>& part : parts_) {
    const auto update = [&part, &rule](stream& work) { part.update(work, rule); };
    updates.push_back(step.on_device("update", part.where(), update));
    total.after(updates.back());
  }
  for (const resident_part<Real>& part : parts_) {
    if (!part.has_ghosts()) continue;
    const auto receive = [this, &part](stream& work) { part.receive(work, parts_); };
    const node received = step.on_device("receive", part.where(), receive);
    for (const node& update : updates) received.after(update);
    total.after(received);
  }
  return total;
}

template <class Real>
numa_array<Real> device_iteration<Real>::take_ranks(runtime& rt) {
  numa_array<Real> ranks(rt, schedule_.vertex_at.size());
  for (const resident_part<Real>& part : parts_) part.download(rt, schedule_, ranks);
  return ranks;
}

template class device_iteration<float>;
template class device_iteration<double>;

}  // namespace lockstep::graph
