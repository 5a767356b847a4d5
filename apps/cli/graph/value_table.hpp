// A file with a line for each vertex.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include <lockstep/graph/csr_graph.hpp>

#include "output_file.hpp"
#include "spreadsheet.hpp"
#include "write_lines.hpp"

namespace lockstep::cli {

struct value_column {
  std::string name;
  /// Appends a vertex's value. Several workers call it at once.
  std::function<void(std::string& text, graph::vertex)> append;
  bool holds_names = false;
};

template <class Value>
value_column column_of(std::string name, const numa_array<Value>& values) {
  return {std::move(name),
          [&values](std::string& text, graph::vertex v) { append_digits(text, values[v]); }};
}

/// Writes and commits every vertex's name, its value and, if asked, its label.
void write_table(runtime& rt, const graph::csr_graph& graph, const value_column& values,
                 table_style style, bool labels, output_file& file);

}  // namespace lockstep::cli
