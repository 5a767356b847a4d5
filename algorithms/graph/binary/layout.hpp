// The binary graph format, which docs/graph-binary.md specifies: a header, and then a graph's
// arrays as they lie in memory.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <variant>

#include "../graph_builder.hpp"

namespace lockstep::graph::binary {

static_assert(std::endian::native == std::endian::little, "the format is little-endian");

/// As in PNG, a transfer that changes line endings or drops the eighth bit spoils it.
inline constexpr std::string_view magic = "\x89LSG\r\n\x1a\n";
inline constexpr std::uint32_t current_version = 1;

/// Each array starts at a multiple of this, after zeros.
inline constexpr std::size_t alignment = 64;

constexpr std::size_t padding_after(std::size_t bytes) { return (0 - bytes) % alignment; }

struct header {
  enum flag : std::uint32_t {  // NOLINT(performance-enum-size): as stored
    directed = 1,
    weighted = 2,
    double_weights = 4,
    least_merged = 8,
    listed_numbers = 16,
    word_names = 32,
    labelled = 64,
    all_flags = 127
  };

  std::array<char, magic.size()> signature;
  std::uint32_t version;
  std::uint32_t flags;
  std::uint64_t vertices;
  std::uint64_t arcs;
  std::uint64_t self_loops;
  std::uint64_t merged_duplicates;
  std::uint64_t merged_arcs;
  std::uint64_t first_number;
  std::uint64_t name_bytes;
  std::uint64_t label_bytes;
  std::uint64_t body_checksum;
  std::array<std::uint64_t, 4> zeros;
  std::uint64_t header_checksum;

  bool has(flag which) const { return (flags & which) != 0; }
  /// Of all that comes before `header_checksum`.
  std::uint64_t checksum() const;
};
static_assert(sizeof(header) == 2 * alignment);

/// Calls `visit(array, items)` for each array that the header announces, in the file's order.
/// Optional parts that are announced must be present, if empty.
template <class Parts, class Visit>
void for_each_array(const header& head, Parts& parts, Visit visit) {
  const auto visit_rows = [&](auto& lists) {
    visit(lists.offsets, head.vertices + 1);
    visit(lists.targets, head.arcs);
    if (!head.has(header::weighted)) return;
    if (head.has(header::double_weights)) {
      visit(lists.wide_weights, head.arcs);
    } else {
      visit(lists.narrow_weights, head.arcs);
    }
    visit(lists.other_weights, head.merged_arcs);
  };
  const auto visit_words = [&](auto& words, std::uint64_t bytes) {
    visit(words.starts, head.vertices + 1);
    visit(words.text, bytes);
  };
  visit_rows(parts.out);
  if (parts.in) visit_rows(*parts.in);
  auto& [keys, labels] = parts.names;
  if (auto* numbers = std::get_if<vertex_names::numbers>(&keys)) visit(*numbers, head.vertices);
  if (auto* words = std::get_if<vertex_words>(&keys)) visit_words(*words, head.name_bytes);
  if (labels) visit_words(*labels, head.label_bytes);
}

/// XXH3 of the XXH3 of each mebibyte of each array, so that all workers can take part.
std::uint64_t body_checksum(runtime& rt, const header& head, const graph_parts& parts);

}  // namespace lockstep::graph::binary
