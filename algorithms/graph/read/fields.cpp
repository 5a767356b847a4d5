#include "fields.hpp"

#include <cmath>

namespace lockstep::graph::readers {

std::string why_no_vertex(std::string_view field, std::uint64_t vertices, std::string_view format) {
  if (field.empty() || field.find_first_not_of("-0123456789") != std::string_view::npos) {
    return cited(field) + " is not an index; expected a whole number from 1 to " +
           std::to_string(vertices);
  }
  return "index " + std::string(field.substr(0, 32)) + " is out of range; " + std::string(format) +
         " indices start at 1, and here they end at " + std::to_string(vertices);
}

std::optional<std::string> weight_rules::read_weight(std::string_view field, double& weight) const {
  const auto fault = [&](std::string_view what) {
    return "the weight " + cited(field) + std::string(what);
  };
  if (const auto problem = read(field, weight)) return fault(*problem);
  if (any) return std::nullopt;
  if (!std::isfinite(weight)) return fault(" is not finite, which this algorithm cannot take");
  if (weight < 0) return fault(" is negative, which this algorithm cannot take");
  weight = std::abs(weight);  // of -0
  return std::nullopt;
}

std::string_view attribute_in(std::string_view dictionary, std::string_view key) {
  if (!dictionary.starts_with('{')) return {};
  for (const char quote : {'\'', '"'}) {
    const std::string opening = quote + std::string(key) + quote + ':';
    const std::size_t at = dictionary.find(opening);
    if (at == std::string_view::npos) continue;
    std::string_view value = dictionary.substr(at + opening.size());
    value = without_padding(value.substr(0, value.find_first_of(",}")));
    if (!value.starts_with("np.") || !value.ends_with(')')) return value;
    value.remove_suffix(1);  // of np.float64(0.5)
    return value.substr(value.find('(') + 1);
  }
  return {};
}

}  // namespace lockstep::graph::readers
