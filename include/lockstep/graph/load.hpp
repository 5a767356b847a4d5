#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include <lockstep/graph/csr_graph.hpp>
#include <lockstep/load_error.hpp>

namespace lockstep::graph {

/// The kinds of file that `load` reads. CSV and TSV are edge lists.
enum class format {
  edge_list,
  matrix_market,
  metis,
  dimacs,
  graphalytics,
  pajek,
  gml,
  graphml,
  binary
};

/// As a sentence would have it: "edge list", "Matrix Market".
std::string_view name_of(format kind);

/// What becomes of a file's weights.
enum class weighting {
  ignored,     ///< The graph is unweighted.
  if_present,  ///< The graph is weighted if the file is.
  required     ///< A file without weights is refused.
};

/// What a file turned out to be.
struct file_facts {
  graph::format format;
  /// Whether the file has weights, even if they were ignored.
  bool has_weights;
};

/// Whatever is left unset is taken from the file.
struct load_options {
  std::optional<graph::format> format = {};
  /// A file that does not state its direction is directed.
  std::optional<graph::direction> direction = {};
  /// What stands between an edge list's columns. A space means any run of spaces and tabs.
  std::optional<char> separator = {};
  /// Whether an edge list's first row names its columns.
  std::optional<bool> header = {};
  /// An edge list's columns, each by its name in the header or by its number from 1.
  std::optional<std::string> from_column = {};
  std::optional<std::string> to_column = {};
  /// In GML and GraphML, this names an attribute of the edges.
  std::optional<std::string> weight_column = {};

  weighting weights = weighting::ignored;
  merging duplicates = merging::sum;
  /// Unless this is set, a weight that is negative or not finite is refused with its line.
  bool any_weights = false;
  /// What an edge weighs if it has no weight and others do. It must be finite and not negative.
  /// Unset, that is 1, but an edge list's row is refused where weights are `required`.
  std::optional<double> missing_weight = {};
  /// '.' or ','. The other may then divide thousands.
  std::optional<char> decimal_mark = {};

  /// A file is refused if its graph would need more bytes than this, or than the machine has.
  std::optional<std::uint64_t> memory_limit = {};

  /// Called once, on the calling thread, when the file has been read.
  std::function<void(const file_facts&)> on_read = {};
  /// Told, on the calling thread, of anything that was read but may not be what the file's author
  /// meant. It may throw, to make such doubts fatal.
  std::function<void(const std::string& message)> on_warning = {};
};

/// Reads a file of any `format`, gzipped or not. It may be a pipe, and "-" is standard input.
/// docs/graph-files.md describes the formats and the limits.
///
/// Vertices are numbered in the natural order of their names (2 before 10, "v2" before "v10"), so
/// neither the workers nor the order of the lines can change the graph. Throws `load_error`.
csr_graph load(runtime& rt, const std::filesystem::path& file, const load_options& options = {});

}  // namespace lockstep::graph
