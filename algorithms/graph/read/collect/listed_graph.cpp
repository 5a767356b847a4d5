#include "listed_graph.hpp"

#include <algorithm>

#include "../../graph_builder.hpp"
#include "../fields.hpp"
#include "../limits.hpp"

namespace lockstep::graph::readers {

void listed_graph::note_growth(std::size_t bytes, std::uint64_t line) {
  // Asking how much memory there is takes system calls.
  constexpr std::size_t bytes_between_checks = 16 * limits::mebibyte;
  constexpr std::size_t usual_item_bytes = 32;
  idle_.note_progress();
  size_.text_bytes += bytes;
  unchecked_bytes_ += bytes + usual_item_bytes;
  if (unchecked_bytes_ < bytes_between_checks) return;
  unchecked_bytes_ = 0;
  in_.check_size(size_, line);
}

void listed_graph::count_vertex(std::size_t name_bytes, std::uint64_t line) {
  ++size_.vertices;
  note_growth(name_bytes, line);
}

void listed_graph::add_label(vertex key, std::string_view label, std::uint64_t line) {
  const std::string text = on_one_line(label);
  if (text.empty()) return;
  labels_.push_back({key, static_cast<std::uint32_t>(text.size()), label_text_.size()});
  label_text_ += text;
  note_growth(text.size(), line);
}

void listed_graph::add_edge(edge keys, std::optional<direction> kind, std::string_view weight,
                            std::uint64_t line) {
  add_weight(weight, line);
  edges_.push_back(keys);
  is_directed_.push_back(kind ? std::optional(kind == direction::directed) : std::nullopt);
  ++size_.edges;
  note_growth(0, line);
}

void listed_graph::add_weight(std::string_view field, std::uint64_t line) {
  if (field.empty()) {
    if (!line_without_weight_) line_without_weight_ = line;
    return;
  }
  if (!saw_weights()) {
    weights_are_text_ = !is_numeral(field);
    weights_are_text_
        ? in_.found_unusable_weights({line, "the weight " + cited(field) + " is not a number"})
        : in_.found_weights();
  }
  if (!in_.keeps_weights()) return;
  weights_.resize(edges_.size() + 1, rules_.missing.value_or(1));
  if (const auto cause = rules_.read_weight(field, weights_.back())) throw load_error(*cause, line);
}

std::optional<std::uint64_t> listed_graph::line_without_weight() const {
  return in_.keeps_weights() && !rules_.missing ? line_without_weight_ : std::nullopt;
}

direction listed_graph::settle_direction(direction graph_direction) {
  const auto is_arc = [&](std::optional<bool> stated) {
    return stated.value_or(graph_direction == direction::directed);
  };
  const auto arcs = static_cast<std::size_t>(std::ranges::count_if(is_directed_, is_arc));
  const direction stated = edges_.empty() ? graph_direction
                           : arcs > 0     ? direction::directed
                                          : direction::undirected;
  const direction kind = in_.options().direction.value_or(stated);
  if (kind == direction::undirected || arcs == 0) return kind;

  for (std::size_t i : range(0, is_directed_.size())) {
    const auto [from, to] = edges_[i];
    if (is_arc(is_directed_[i]) || from == to) continue;
    edges_.push_back({to, from});
    if (in_.keeps_weights()) weights_.push_back(weights_[i]);
  }
  return kind;
}

/// Labels that only repeat the names are left out.
std::optional<vertex_words> listed_graph::arrange_labels(std::size_t vertex_count,
                                                         const vertex_names& names) {
  const auto text_of = [&](const label_place& label) {
    return std::string_view(label_text_).substr(label.start, label.length);
  };
  const auto repeats_name = [&](const label_place& label) {
    return text_of(label) == names[label.key];
  };
  if (std::ranges::all_of(labels_, repeats_name)) return std::nullopt;

  std::vector<std::string_view> by_vertex(vertex_count);
  for (const label_place& label : labels_) by_vertex[label.key] = text_of(label);
  std::string text;
  std::vector<std::uint64_t> starts = {0};
  for (const std::string_view label : by_vertex) starts.push_back(text.append(label).size());
  return vertex_words::adopt(std::move(text), std::move(starts));
}

csr_graph listed_graph::build(std::size_t vertex_count, direction graph_direction,
                              vertex_names names, std::span<const vertex> by_key) && {
  if (!by_key.empty()) {
    for (edge& ends : edges_) ends = {by_key[ends.from], by_key[ends.to]};
    for (label_place& label : labels_) label.key = by_key[label.key];
  }
  if (in_.keeps_weights()) weights_.resize(edges_.size(), rules_.missing.value_or(1));
  const direction kind = settle_direction(graph_direction);
  in_.check_size({vertex_count, edges_.size(), size_.text_bytes}, 0);
  names.labels = arrange_labels(vertex_count, names);

  edge_pieces pieces;
  pieces.append(edges_, weights_);
  if (in_.keeps_weights()) pieces.merged_by = in_.options().duplicates;
  return graph_builder::build(in_.rt(), vertex_count, std::move(pieces), kind, std::move(names));
}

}  // namespace lockstep::graph::readers
