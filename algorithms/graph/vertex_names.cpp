#include "vertex_names.hpp"

#include <algorithm>
#include <charconv>

namespace lockstep::graph {

std::string vertex_names::operator[](vertex v) const {
  if (const auto* first = std::get_if<first_number>(&keys)) return std::to_string(*first + v);
  if (const auto* listed = std::get_if<numbers>(&keys)) return std::to_string((*listed)[v]);
  return std::string(std::get<vertex_words>(keys)[v]);
}

std::optional<vertex> vertex_names::find(std::string_view name, std::size_t vertex_count) const {
  if (const auto* words = std::get_if<vertex_words>(&keys)) {
    for (vertex v = 0; v < vertex_count; ++v) {
      if ((*words)[v] == name) return v;
    }
    return std::nullopt;
  }
  std::uint64_t number = 0;
  std::from_chars(name.data(), name.data() + name.size(), number);
  const auto* listed = std::get_if<numbers>(&keys);
  const std::uint64_t index =
      listed != nullptr
          ? static_cast<std::uint64_t>(std::ranges::lower_bound(*listed, number) - listed->begin())
          : number - std::get<first_number>(keys);
  // Spelling it out again also turns away "007" and "7x".
  if (index >= vertex_count || (*this)[static_cast<vertex>(index)] != name) return std::nullopt;
  return static_cast<vertex>(index);
}

}  // namespace lockstep::graph
