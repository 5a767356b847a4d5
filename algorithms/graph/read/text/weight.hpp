#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <lockstep/graph/load.hpp>

namespace lockstep::graph::readers {

/// Whether a field is a number in any notation: "-7", ".5e3", "0,25", "1,234.5" or "inf".
bool is_weight(std::string_view field);

/// '.' or ',', if the field shows which it is. "0,5" and "1.234,5" do; "12" and "1,234" do not.
std::optional<char> evident_decimal_mark(std::string_view field);

/// How a file writes its weights, and which weights are fit for use.
struct weight_rules {
  explicit weight_rules(const load_options& options = {})
      : any(options.any_weights),
        stated(options.decimal_mark.has_value()),
        decimal_point(options.decimal_mark != ','),
        decimal_comma(options.decimal_mark == ',') {}

  /// Returns what is wrong with the field, if anything is.
  std::optional<std::string> read(std::string_view field, double& weight) const;

  bool any;
  /// Whether the user gave the decimal mark, so that the other surely divides thousands.
  bool stated;
  /// Whether "1.234" and "1,234" have a fraction.
  bool decimal_point;
  bool decimal_comma;
};

}  // namespace lockstep::graph::readers
