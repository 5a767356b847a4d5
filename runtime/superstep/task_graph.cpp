#include "superstep/task_graph.hpp"

#include <algorithm>
#include <unordered_map>

#include <lockstep/error.hpp>

namespace lockstep::detail {
namespace {

std::string dot_escaped(const std::string& text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '\n') {
      escaped += "\\n";
    } else if (c == '&') {
      escaped += "&amp;";  // Graphviz decodes entities even in plain labels
    } else {
      if (c == '"' || c == '\\') escaped += '\\';
      escaped += c;
    }
  }
  return escaped;
}

}  // namespace

void task_graph::begin_change() {
  if (is_running_) throw error("a superstep cannot be changed while it runs");
  ++revision_;
}

task_graph::vertex& task_graph::add_node() {
  begin_change();
  return nodes_.emplace_back();
}

void task_graph::add_edge(std::size_t from, std::size_t to) {
  begin_change();
  if (std::ranges::count(nodes_[to].predecessors, from) != 0) return;
  if (const auto cycle = path(to, from); !cycle.empty()) {
    std::string names;
    for (const std::size_t each : cycle) names += "\"" + nodes_[each].name + "\" -> ";
    throw error("this order would make a cycle, in which no node could start: " + names + "\"" +
                nodes_[to].name + "\"");
  }
  nodes_[from].successors.push_back(to);
  nodes_[to].predecessors.push_back(from);
}

// The nodes on a shortest path, with both ends, or nothing.
std::vector<std::size_t> task_graph::path(std::size_t from, std::size_t to) const {
  if (from != to && nodes_[to].predecessors.empty()) return {};
  std::unordered_map<std::size_t, std::size_t> reached_from{{from, from}};
  std::vector<std::size_t> queue{from};
  for (std::size_t at = 0; at < queue.size() && !reached_from.contains(to); ++at) {
    for (const std::size_t next : nodes_[queue[at]].successors) {
      if (reached_from.emplace(next, queue[at]).second) queue.push_back(next);
    }
  }
  if (!reached_from.contains(to)) return {};
  std::vector<std::size_t> found{to};
  while (found.back() != from) found.push_back(reached_from[found.back()]);
  std::ranges::reverse(found);
  return found;
}

std::vector<std::size_t> task_graph::topological_order() const {
  std::vector<std::size_t> order;
  std::vector<std::size_t> waiting_for(size());
  for (std::size_t each = 0; each < size(); ++each) {
    waiting_for[each] = nodes_[each].predecessors.size();
    if (waiting_for[each] == 0) order.push_back(each);
  }
  for (std::size_t at = 0; at < order.size(); ++at) {
    for (const std::size_t next : nodes_[order[at]].successors) {
      if (--waiting_for[next] == 0) order.push_back(next);
    }
  }
  return order;
}

// All earlier nodes lead to position p exactly when each has a successor at or before p, and p
// leads to all later ones exactly when each has a predecessor at or after p.
std::vector<task_graph::stage> task_graph::stages() const {
  const std::vector<std::size_t> order = topological_order();
  std::vector<std::size_t> position(size());
  for (std::size_t at = 0; at < size(); ++at) position[order[at]] = at;

  std::vector<bool> stands_alone(size(), true);
  for (std::size_t at = 0, bypassed_until = 0; at < size(); ++at) {
    if (at < bypassed_until) stands_alone[at] = false;
    std::size_t nearest = size();
    for (const std::size_t next : nodes_[order[at]].successors) {
      nearest = std::min(nearest, position[next]);
    }
    bypassed_until = std::max(bypassed_until, nearest);
  }
  for (std::size_t at = size(), bypassed_from = size(); at-- > 0;) {
    if (at >= bypassed_from) stands_alone[at] = false;
    std::size_t after_nearest = 0;
    for (const std::size_t previous : nodes_[order[at]].predecessors) {
      after_nearest = std::max(after_nearest, position[previous] + 1);
    }
    bypassed_from = std::min(bypassed_from, after_nearest);
  }

  std::vector<stage> result;
  for (std::size_t at = 0; at < size(); ++at) {
    if (at == 0 || stands_alone[at] || stands_alone[at - 1]) result.emplace_back();
    result.back().push_back(order[at]);
  }
  return result;
}

std::string task_graph::dot() const {
  std::string text = "digraph superstep {\n  node [shape=box];\n";
  for (std::size_t each = 0; each < size(); ++each) {
    const vertex& shown = nodes_[each];
    text += "  n" + std::to_string(each) + " [label=\"" + dot_escaped(shown.name) + "\\n(" +
            shown.kind + (shown.device.empty() ? "" : ", " + shown.device) + ")\"];\n";
  }
  for (std::size_t each = 0; each < size(); ++each) {
    for (const std::size_t next : nodes_[each].successors) {
      text += "  n" + std::to_string(each) + " -> n" + std::to_string(next) + ";\n";
    }
  }
  return text + "}\n";
}

}  // namespace lockstep::detail
