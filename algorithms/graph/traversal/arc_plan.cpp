#include "arc_plan.hpp"

#include <algorithm>
#include <utility>

#include <lockstep/graph/detail/prefetch_line.hpp>

namespace lockstep::graph::traversing {

inline void arc_plan::share::add(vertex owner, range arcs) {
  for (std::uint64_t first = arcs.start(); first < arcs.stop(); first += arc_run::longest) {
    const std::uint64_t count = std::min<std::uint64_t>(arcs.stop() - first, arc_run::longest);
    arc_run& run = runs.emplace_back();
    run.first = first;
    run.count = static_cast<std::uint32_t>(count);
    run.owner = owner;
    open_cost += count + vertex_cost;
    if (open_cost >= batch_cost) end_batch();
  }
}

void arc_plan::share::end_batch() {
  batch_ends.push_back(runs.size());
  closed_cost += std::exchange(open_cost, 0);
}

void arc_plan::make(const adjacency& lists, const vertex_set& set, set_forms& forms) {
  const std::uint64_t* const offsets = lists.offsets().data();
  clear();
  close(forms.deal(set, [&](std::size_t worker, std::span<const vertex> block) {
    constexpr std::size_t lead = 32;  // Vertices that are planned during one trip to memory.
    const auto prefetch = [&](std::size_t i) {
      detail::prefetch_line(offsets + block[i]);
      detail::prefetch_line(offsets + block[i] + 1);
    };
    for (std::size_t i = 0; i < std::min(lead, block.size()); ++i) prefetch(i);
    share& own = shares_[worker];
    for (std::size_t i = 0; i < block.size(); ++i) {
      if (i + lead < block.size()) prefetch(i + lead);
      own.add(block[i], {offsets[block[i]], offsets[block[i] + 1]});
    }
  }));
}

void arc_plan::clear() noexcept {
  // Any worker may have added to a plan that an exception left open.
  for (share& each : std::span(shares_).first(is_closed_ ? owners_ : shares_.size())) {
    each.runs.clear();
    each.batch_ends.clear();
    each.closed_cost = each.open_cost = 0;
  }
  is_closed_ = false;
}

void arc_plan::add(std::size_t worker, vertex owner, range arcs) {
  shares_[worker].add(owner, arcs);
}

void arc_plan::close(std::size_t hands) {
  arcs_ = cost_ = 0;
  for (share& each : std::span(shares_).first(hands)) {
    if (each.open_cost != 0) each.end_batch();
    cost_ += each.closed_cost;
    arcs_ += each.closed_cost - each.runs.size() * vertex_cost;
  }
  owners_ = hands;
  is_closed_ = true;
}

}  // namespace lockstep::graph::traversing
