#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <lockstep/graph/detail/shared_array.hpp>
#include <lockstep/graph/vertex.hpp>

namespace lockstep::graph {

/// A string for each vertex: the bytes of `text` from `starts[v]` up to `starts[v + 1]`.
struct vertex_words {
  detail::shared_array<char> text;
  detail::shared_array<std::uint64_t> starts;

  static vertex_words adopt(std::string text, std::vector<std::uint64_t> starts) {
    return {detail::shared_array<char>::adopt(std::move(text)),
            detail::shared_array<std::uint64_t>::adopt(std::move(starts))};
  }

  std::string_view operator[](vertex v) const noexcept {
    return {text.data() + starts[v], starts[v + 1] - starts[v]};
  }
};

/// What each vertex is called outside the program.
struct vertex_names {
  /// Vertex `v` is called by this plus `v`.
  using first_number = std::uint64_t;
  /// One for each vertex, ascending.
  using numbers = detail::shared_array<std::uint32_t>;

  std::variant<first_number, numbers, vertex_words> keys = first_number{0};
  std::optional<vertex_words> labels = {};

  std::string operator[](vertex v) const;
  std::optional<vertex> find(std::string_view name, std::size_t vertex_count) const;
};

}  // namespace lockstep::graph
