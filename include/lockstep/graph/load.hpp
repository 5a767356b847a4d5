#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include <lockstep/error.hpp>
#include <lockstep/graph/csr_graph.hpp>

namespace lockstep::graph {

/// Whatever is left unset is taken from the file.
struct load_options {
  /// A file that does not state its direction is directed.
  std::optional<graph::direction> direction = {};
  /// What stands between an edge list's columns. A space means any run of spaces and tabs.
  std::optional<char> separator = {};
  /// Whether an edge list's first row names its columns.
  std::optional<bool> header = {};
  /// Told, on the calling thread, of anything that was read but may not be what the file's author
  /// meant. It may throw, to make such doubts fatal.
  std::function<void(const std::string& message)> on_warning = {};
};

/// A file could not be read as a graph. The message has the form "FILE, line N: cause".
class load_error : public error {
 public:
  load_error(const std::string& message, std::uint64_t line) : error(message), line_(line) {}

  /// The earliest bad line, from 1, or 0 if the fault is with the file as a whole.
  std::uint64_t line() const noexcept { return line_; }

 private:
  std::uint64_t line_;
};

/// Reads an edge list (plain, SNAP or KONECT) or a Matrix Market file, gzipped or not, in parallel.
/// The file may be a pipe, and "-" is standard input. docs/graphs.md describes the formats.
///
/// Vertices are numbered in the natural order of their names (2 before 10, "v2" before "v10"), so
/// neither the workers nor the order of the lines can change the graph. Throws `load_error`.
csr_graph load(runtime& rt, const std::filesystem::path& file, const load_options& options = {});

}  // namespace lockstep::graph
