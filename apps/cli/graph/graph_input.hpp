#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <lockstep/graph/load.hpp>

#include "command.hpp"

namespace lockstep::cli {

/// As `--format` takes it.
std::string_view word_for(graph::format kind);

/// Where a `lockstep graph` subcommand gets its graph: a file or a recipe.
struct graph_input {
  std::optional<std::string> file;
  std::optional<std::string> recipe;
  graph::load_options options;

  /// The flags that fill this in.
  std::vector<flag> flags();
  /// Prints the file's warnings.
  graph::csr_graph read(runtime& rt, std::uint64_t seed) const;
  /// The graph's name, size and direction, for the top of a summary.
  std::string describe(const graph::csr_graph& graph) const;
};

}  // namespace lockstep::cli
