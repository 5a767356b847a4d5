// What a field of text means in a graph.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <lockstep/graph/load.hpp>

#include "input/text/decimals.hpp"
#include "input/text/words.hpp"

namespace lockstep::graph::readers {

using namespace lockstep::input;

/// The vertex that a field counts to from 1, if it is one of so many.
inline std::optional<vertex> to_vertex(std::string_view field, std::uint64_t vertices) {
  const std::uint64_t index = to_integer(field).value_or(0) - 1;
  return index < vertices ? std::optional(static_cast<vertex>(index)) : std::nullopt;
}
/// What is wrong with a field that `to_vertex` turned down.
std::string why_no_vertex(std::string_view field, std::uint64_t vertices, std::string_view format);

/// How a file writes its weights, and which weights are fit for use.
struct weight_rules : decimal_rules {
  explicit weight_rules(const load_options& options = {})
      : decimal_rules(options.decimal_mark),
        any(options.any_weights),
        missing(options.missing_weight) {}

  /// Returns what is wrong with the field, if anything is.
  std::optional<std::string> read_weight(std::string_view field, double& weight) const;

  bool any;
  std::optional<double> missing;  ///< If the user has said what an edge without one weighs.
};

/// What a NetworkX dictionary such as {'weight': 0.5} has for `key`, or nothing.
std::string_view attribute_in(std::string_view dictionary, std::string_view key);

}  // namespace lockstep::graph::readers
