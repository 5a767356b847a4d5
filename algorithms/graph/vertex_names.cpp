#include <lockstep/graph/vertex_names.hpp>

namespace lockstep::graph {

std::string vertex_names::operator[](vertex v) const {
  if (const auto* first = std::get_if<std::uint64_t>(&names_)) return std::to_string(*first + v);
  if (const auto* numbers = std::get_if<std::vector<std::uint32_t>>(&names_)) {
    return std::to_string((*numbers)[v]);
  }
  const auto& [text, starts] = std::get<words>(names_);
  return text.substr(starts[v], starts[v + 1] - starts[v]);
}

}  // namespace lockstep::graph
