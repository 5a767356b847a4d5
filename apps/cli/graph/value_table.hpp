// A file with a line for each vertex.
#pragma once

#include <array>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include <lockstep/graph/csr_graph.hpp>

#include "output_file.hpp"

namespace lockstep::cli {

enum class table_style : std::uint8_t {
  tsv,  ///< For programs: no header, and names byte for byte.
  csv   ///< For spreadsheets: a header, and names that stay text.
};

struct value_column {
  std::string name;
  /// Appends a vertex's value. Several workers call it at once.
  std::function<void(std::string& text, graph::vertex)> append;
  bool holds_names = false;
};

/// Appends the fewest digits that read back as exactly `value`.
template <class Value>
void append_digits(std::string& text, Value value) {
  std::array<char, 32> digits;
  const char* const end = std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr;
  text.append(digits.data(), static_cast<std::size_t>(end - digits.data()));
}

template <class Value>
value_column column_of(std::string name, const numa_array<Value>& values) {
  return {std::move(name),
          [&values](std::string& text, graph::vertex v) { append_digits(text, values[v]); }};
}

/// Writes what `append` gives for each index, in order. The text is made in parallel.
void write_lines(runtime& rt, std::size_t count, output_file& file,
                 const std::function<void(std::string& text, range indexes)>& append);

/// Writes and commits every vertex's name, its value and, if asked, its label.
void write_table(runtime& rt, const graph::csr_graph& graph, const value_column& values,
                 table_style style, bool labels, output_file& file);

/// With its dot, in lower case.
std::string extension_of(const std::string& file);

}  // namespace lockstep::cli
