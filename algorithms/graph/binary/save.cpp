#include <algorithm>
#include <system_error>

#include <lockstep/error.hpp>
#include <lockstep/graph/save.hpp>

#include "layout.hpp"
#include "os/draft_file.hpp"

namespace lockstep::graph {
namespace {

binary::header header_for(runtime& rt, const graph_parts& parts) {
  using binary::header;
  header head{};
  std::ranges::copy(binary::magic, head.signature.begin());
  head.version = binary::current_version;
  head.vertices = parts.out.offsets.size() - 1;
  head.arcs = parts.out.targets.size();
  head.self_loops = parts.self_loops;
  head.merged_duplicates = parts.merged_duplicates;
  head.merged_arcs = parts.out.other_weights.size();

  if (parts.in) head.flags |= header::directed;
  if (parts.merged_by) head.flags |= header::weighted;
  if (parts.merged_by == merging::min) head.flags |= header::least_merged;
  if (!parts.out.wide_weights.empty()) head.flags |= header::double_weights;

  const auto& [keys, labels] = parts.names;
  if (const auto* first = std::get_if<vertex_names::first_number>(&keys)) {
    head.first_number = *first;
  } else if (const auto* words = std::get_if<vertex_words>(&keys)) {
    head.flags |= header::word_names;
    head.name_bytes = words->text.size();
  } else {
    head.flags |= header::listed_numbers;
  }
  if (labels) {
    head.flags |= header::labelled;
    head.label_bytes = labels->text.size();
  }
  head.body_checksum = binary::body_checksum(rt, head, parts);
  head.header_checksum = head.checksum();
  return head;
}

}  // namespace

void save(runtime& rt, const csr_graph& graph,
          const std::function<void(std::span<const std::byte>)>& write) {
  const graph_parts& parts = graph_builder::parts_of(graph);
  const binary::header head = header_for(rt, parts);
  write(std::as_bytes(std::span(&head, 1)));
  binary::for_each_array(head, parts, [&](const auto& array, std::uint64_t) {
    constexpr std::array<std::byte, binary::alignment> zeros{};
    write(std::as_bytes(array));
    write(std::span(zeros).first(binary::padding_after(array.size_bytes())));
  });
}

void save(runtime& rt, const csr_graph& graph, const std::filesystem::path& file) try {
  support::draft_file draft(file);
  save(rt, graph, [&](std::span<const std::byte> bytes) { draft.append(bytes); });
  draft.commit();
} catch (const std::system_error& failure) {
  throw error("cannot write " + file.string() + ": " + failure.code().message());
}

}  // namespace lockstep::graph
