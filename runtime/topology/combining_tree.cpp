#include "topology/combining_tree.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace lockstep::detail {

// A single member has no inputs.
struct combining_tree::sketch {
  range members;
  std::vector<sketch> inputs;
};

namespace {

bool are_near(const cpu& a, const cpu& b) {
  return a.l3 == b.l3 && a.numa_node == b.numa_node && a.package == b.package;
}

range members_in(const domain& part, std::span<const std::size_t> members) {
  const auto first_from = [&](std::size_t worker) {
    return static_cast<std::size_t>(std::ranges::lower_bound(members, worker) - members.begin());
  };
  return {first_from(part.workers.start()), first_from(part.workers.stop())};
}

std::vector<std::size_t> first_indexes(std::size_t count) {
  const range all(0, count);
  return {all.begin(), all.end()};
}

}  // namespace

// Joins the inputs under one node, with even groups in between where they are too many.
combining_tree::sketch combining_tree::gather(std::vector<sketch> inputs, std::size_t fan_in) {
  if (inputs.size() == 1) return std::move(inputs.front());
  if (inputs.size() <= fan_in) {
    const range members(inputs.front().members.start(), inputs.back().members.stop());
    return {members, std::move(inputs)};
  }
  const std::size_t count = (inputs.size() + fan_in - 1) / fan_in;
  const auto edge = [&](std::size_t group) {
    return std::make_move_iterator(inputs.begin() +
                                   static_cast<std::ptrdiff_t>(inputs.size() * group / count));
  };
  std::vector<sketch> groups;
  groups.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    groups.push_back(gather(std::vector<sketch>(edge(i), edge(i + 1)), fan_in));
  }
  return gather(std::move(groups), fan_in);
}

combining_tree::sketch combining_tree::gather(range members, std::size_t fan_in) {
  std::vector<sketch> singles;
  singles.reserve(members.size());
  for (const std::size_t member : members) singles.push_back({{member, member + 1}, {}});
  return gather(std::move(singles), fan_in);
}

combining_tree::sketch combining_tree::outline(const layout& workers, const domain& part,
                                               std::span<const std::size_t> members) {
  const range present = members_in(part, members);
  // Within one L3, a level for SMT siblings or a cluster costs more than it saves among so few.
  const bool is_small =
      present.size() <= default_fan_in && are_near(workers.cpus()[members[present.start()]],
                                                   workers.cpus()[members[present.stop() - 1]]);
  if (is_small || part.children.empty()) return gather(present, default_fan_in);

  std::vector<sketch> inputs;
  for (const domain& child : part.children) {
    if (!members_in(child, members).empty()) inputs.push_back(outline(workers, child, members));
  }
  return gather(std::move(inputs), default_fan_in);
}

void combining_tree::add(const sketch& group, std::size_t parent) {
  const std::size_t self = nodes_.size();
  nodes_.push_back({.members = group.members, .parent = parent, .seams = {}});
  for (const sketch& input : group.inputs) {
    const std::size_t start = input.members.start();
    if (start != group.members.start()) nodes_[self].seams.push_back(start);
    if (input.inputs.empty()) {
      entries_[start] = self;
    } else {
      add(input, self);
    }
  }
}

combining_tree::combining_tree(const layout& workers, std::size_t members)
    : combining_tree(workers, first_indexes(members)) {}

combining_tree::combining_tree(const layout& workers, std::span<const std::size_t> members)
    : entries_(members.size(), root) {
  add(outline(workers, workers.tree(), members), no_parent);
}

combining_tree::combining_tree(std::size_t members, std::size_t fan_in) : entries_(members, root) {
  add(gather({0, members}, fan_in), no_parent);
}

}  // namespace lockstep::detail
