#include "read_binary.hpp"

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

#include <lockstep/error.hpp>

#include "../requirements.hpp"
#include "../size_limit.hpp"
#include "layout.hpp"
#include "soundness.hpp"

namespace lockstep::graph {
namespace binary {
namespace {

[[noreturn]] void refuse_as_damaged(std::string_view cause) {
  throw load_error(
      "the binary graph is damaged: " + std::string(cause) + "; copy or convert it again", 0);
}

header read_header(std::span<const std::byte> bytes) {
  header head{};
  if (bytes.size() < sizeof head) refuse_as_damaged("it is cut short");
  std::memcpy(&head, bytes.data(), sizeof head);
  if (!std::ranges::equal(head.signature, magic)) refuse_as_damaged("it was copied as text");
  if (head.header_checksum != head.checksum()) refuse_as_damaged("its header fails its checksum");
  if (head.version > current_version) {
    throw load_error("it is a binary graph of version " + std::to_string(head.version) +
                         ", and this Lockstep reads up to version " +
                         std::to_string(current_version) + "; use a newer one",
                     0);
  }
  if (head.version == 0 || head.flags > header::all_flags || head.vertices > max_vertices) {
    refuse_as_damaged("its header makes no sense");
  }
  return head;
}

graph_parts locate_parts(const header& head, const detail::shared_array<std::byte>& bytes) {
  graph_parts parts{};
  parts.self_loops = head.self_loops;
  parts.merged_duplicates = head.merged_duplicates;
  if (head.has(header::directed)) parts.in.emplace();
  if (head.has(header::weighted)) {
    parts.merged_by = head.has(header::least_merged) ? merging::min : merging::sum;
  }
  parts.names.keys = head.first_number;
  if (head.has(header::listed_numbers)) parts.names.keys = vertex_names::numbers();
  if (head.has(header::word_names)) parts.names.keys = vertex_words();
  if (head.has(header::labelled)) parts.names.labels.emplace();

  const auto owner = std::make_shared<const detail::shared_array<std::byte>>(bytes);
  std::span<const std::byte> rest = bytes.subspan(sizeof head);
  for_each_array(head, parts, [&]<class T>(detail::shared_array<T>& array, std::uint64_t items) {
    if (items > rest.size() / alignment * alignment / sizeof(T))
      refuse_as_damaged("it is cut short");
    array = {{reinterpret_cast<const T*>(rest.data()), items}, owner};
    const auto padding = rest.subspan(array.size_bytes(), padding_after(array.size_bytes()));
    if (std::ranges::any_of(padding, [](std::byte each) { return each != std::byte{0}; })) {
      refuse_as_damaged("a gap between its arrays is not empty");
    }
    rest = rest.subspan(array.size_bytes() + padding.size());
  });
  if (!rest.empty()) refuse_as_damaged("more follows its end");
  return parts;
}

/// Swaps the weights of merged arcs for those under the other rule.
void merge_otherwise(runtime& rt, rows& lists) {
  if (lists.other_weights.empty()) return;
  numa_array<double> wide(rt, lists.targets.size());
  std::ranges::copy(lists.narrow_weights, wide.begin());
  std::ranges::copy(lists.wide_weights, wide.begin());
  std::vector<other_weight> others(lists.other_weights.begin(), lists.other_weights.end());
  for (auto& [arc, weight] : others) {
    if (arc >= wide.size()) refuse_as_damaged("it has a weight for an arc that there is not");
    std::swap(wide[arc], weight);
  }
  lists = {.offsets = lists.offsets,
           .targets = lists.targets,
           .other_weights = detail::shared_array<other_weight>::adopt(std::move(others))};
  if (std::ranges::all_of(wide, fits_float)) {
    numa_array<float> narrow(rt, wide.size());
    std::ranges::transform(wide, narrow.begin(),
                           [](double each) { return static_cast<float>(each); });
    lists.narrow_weights = detail::shared_array<float>::adopt(std::move(narrow));
  } else {
    lists.wide_weights = detail::shared_array<double>::adopt(std::move(wide));
  }
}

void settle_weights(runtime& rt, graph_parts& parts, const load_options& options) {
  if (!parts.merged_by) {
    if (options.weights != weighting::required) return;
    throw load_error("the binary graph has no weights", 0);
  }
  const bool ignored = options.weights == weighting::ignored;
  for (rows* lists : {&parts.out, parts.in ? &*parts.in : nullptr}) {
    if (lists == nullptr) continue;
    if (ignored) *lists = {lists->offsets, lists->targets};
    if (parts.merged_by != options.duplicates) merge_otherwise(rt, *lists);
  }
  parts.merged_by = ignored ? std::nullopt : std::optional(options.duplicates);
}

csr_graph without_direction(runtime& rt, const csr_graph& graph, merging duplicates) {
  const adjacency& out = graph.out();
  const std::size_t count = out.targets().size();
  if (const auto reason = why_too_large(graph.vertex_count(), count, 0, graph.weighted())) {
    throw load_error(*reason, 0);
  }
  numa_array<edge> edges(rt, count);
  numa_array<double> weights(rt, graph.weighted() ? count : 0);
  rt.for_each(graph.vertex_count(), [&](range chunk) {
    for (std::size_t v : chunk) {
      for (std::size_t arc : out.arcs(static_cast<vertex>(v))) {
        edges[arc] = {static_cast<vertex>(v), out.targets()[arc]};
        if (graph.weighted()) weights[arc] = out.weights()[arc];
      }
    }
  });
  edge_pieces pieces;
  if (graph.weighted()) pieces.merged_by = duplicates;
  pieces.append({edges.data(), edges.size()}, {weights.data(), weights.size()});
  graph_parts both_ways = graph_builder::parts_of(
      graph_builder::build(rt, graph.vertex_count(), std::move(pieces), direction::undirected,
                           graph_builder::parts_of(graph).names));
  both_ways.merged_duplicates += graph.merged_duplicates();
  return graph_builder::assemble(rt, std::move(both_ways));
}

}  // namespace
}  // namespace binary

bool is_binary(std::string_view first_bytes) {
  return first_bytes.starts_with(binary::magic.substr(0, 4));
}

csr_graph read_binary(runtime& rt, const detail::shared_array<std::byte>& bytes,
                      const load_options& options, bool& has_weights) {
  const binary::header head = binary::read_header(bytes);
  graph_parts parts = binary::locate_parts(head, bytes);
  if (head.body_checksum != binary::body_checksum(rt, head, parts)) {
    binary::refuse_as_damaged("it fails its checksum");
  }
  has_weights = parts.merged_by.has_value();
  binary::settle_weights(rt, parts, options);
  if (const auto flaw = binary::why_unsound(rt, parts)) binary::refuse_as_damaged(*flaw);

  if (options.direction == direction::directed && !parts.in) {
    throw load_error(
        "the binary graph is undirected, and has not kept which way its edges led; convert its "
        "source again with --directed",
        0);
  }
  const csr_graph graph = graph_builder::assemble(rt, std::move(parts));
  try {
    if (!options.any_weights) require_plain_weights(graph, "the algorithm");
  } catch (const error& refusal) {
    throw load_error(refusal.what(), 0);
  }
  return graph.directed() && options.direction == direction::undirected
             ? binary::without_direction(rt, graph, options.duplicates)
             : graph;
}

}  // namespace lockstep::graph
