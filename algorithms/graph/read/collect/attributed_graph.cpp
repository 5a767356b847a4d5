#include "attributed_graph.hpp"

#include <algorithm>

#include "../fields.hpp"
#include "../limits.hpp"

namespace lockstep::graph::readers {

vertex attributed_graph::key_of(std::string_view id, std::uint64_t line) {
  const auto breaks_a_table = [](char c) { return c == '\t' || is_control(c); };
  if (std::ranges::any_of(id, breaks_a_table)) {
    throw load_error("the id " + cited(id) + " holds a tab, a line break or a control character",
                     line);
  }
  if (id.size() > limits::line) {
    throw load_error("this id is longer than the limit of " + limits::spelled(limits::line), line);
  }
  const vertex key = ids_.look_up(id);
  if (key >= nodes_.size()) nodes_.resize(std::size_t{key} + 1);
  if (nodes_[key].line == 0) {
    nodes_[key].line = line;
    graph_.count_vertex(id.size(), line);
  }
  return key;
}

vertex attributed_graph::add_node(std::string_view id, std::uint64_t line) {
  if (id.empty()) throw load_error("this node has no id", line);
  const vertex key = key_of(id, line);
  if (nodes_[key].declared) {
    throw load_error(
        "the node on line " + std::to_string(nodes_[key].line) + " also has the id " + cited(id),
        line);
  }
  nodes_[key] = {line, true};
  return key;
}

bool attributed_graph::is_weight_attribute(std::string_view name) {
  // Until an edge has been weighed, "weight" displaces the "value" that older files use.
  const std::string word = lower_case(name);
  if (const auto& choice = in_.options().weight_column) {
    weight_attribute_ = lower_case(*choice);
  } else if (!graph_.saw_weights() &&
             (word == "weight" || (word == "value" && weight_attribute_.empty()))) {
    weight_attribute_ = word;
  }
  if (!word.empty() && word == weight_attribute_) return true;
  constexpr std::size_t most_listed = 8;
  if (other_attributes_.size() < most_listed && std::ranges::count(other_attributes_, name) == 0) {
    other_attributes_.emplace_back(name);
  }
  return false;
}

void attributed_graph::add_edge(const edge_record& record) {
  if (record.source.empty() || record.target.empty()) {
    throw load_error(record.source.empty() ? "this edge has no source" : "this edge has no target",
                     record.line);
  }
  const edge keys = {key_of(record.source, record.line), key_of(record.target, record.line)};
  graph_.add_edge(keys, record.kind, trimmed(record.weight), record.line);
}

void attributed_graph::voice_doubts(const name_table::numbering& order) {
  std::optional<std::size_t> first;
  std::size_t undeclared = 0;
  for (std::size_t key : range(0, nodes_.size())) {
    if (nodes_[key].line == 0 || nodes_[key].declared) continue;
    ++undeclared;
    if (!first || nodes_[key].line < nodes_[*first].line) first = key;
  }
  if (first) {
    in_.warn({nodes_[*first].line,
              "no node has the id " + cited(order.names[order.by_ticket[*first]]) +
                  "; vertices were added for such ids, " + std::to_string(undeclared) + " in all"});
  }
  if (const auto line = graph_.line_without_weight()) {
    in_.warn({*line, "this edge has no " + cited(weight_attribute_) +
                         "; such edges were given the weight 1"});
  }
  if (graph_.saw_weights()) return;

  std::string advice;
  for (const std::string& name : other_attributes_) {
    advice += (advice.empty() ? "pass --weight-column to choose among " : ", ") + cited(name);
  }
  if (const auto& choice = in_.options().weight_column) {
    throw load_error(
        "no edge has the attribute " + cited(*choice) + (advice.empty() ? "" : "; " + advice), 0);
  }
  in_.found_no_weights(advice);
}

csr_graph attributed_graph::build(direction graph_direction) && {
  name_table::numbering order = ids_.sort(in_.rt());
  voice_doubts(order);
  const std::size_t vertex_count = ids_.size();
  ids_.clear();
  return std::move(graph_).build(vertex_count, graph_direction, std::move(order.names),
                                 order.by_ticket);
}

}  // namespace lockstep::graph::readers
