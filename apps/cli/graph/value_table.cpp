#include "value_table.hpp"

#include <algorithm>

namespace lockstep::cli {
namespace {

encoding encoding_of_names(runtime& rt, const graph::csr_graph& graph) {
  const auto weaker = [](encoding a, encoding b) { return std::max(a, b); };
  return rt.reduce(graph.vertex_count(), encoding::ascii, weaker, [&](range chunk) {
    encoding found = encoding::ascii;
    for (std::size_t i : chunk) {
      const auto v = static_cast<graph::vertex>(i);
      found = std::max({found, encoding_of(graph.name(v)), encoding_of(graph.label(v))});
    }
    return found;
  });
}

}  // namespace

void write_table(runtime& rt, const graph::csr_graph& graph, const value_column& values,
                 table_style style, bool labels, output_file& file) {
  const char separator = separator_of(style);
  if (style != table_style::tsv) {
    file.write(mark_for(encoding_of_names(rt, graph)));
    const std::string gap(1, separator);
    file.write("vertex" + gap + values.name + (labels ? gap + "label\n" : "\n"));
  }
  write_lines(rt, graph.vertex_count(), file, [&](std::string& text, range vertices) {
    std::string value;
    for (std::size_t i : vertices) {
      const auto v = static_cast<graph::vertex>(i);
      append_name(text, graph.name(v), style);
      text += separator;
      value.clear();
      values.append(value, v);
      values.holds_names ? append_name(text, value, style) : append_number(text, value, style);
      if (labels) append_name(text += separator, graph.label(v), style);
      text += '\n';
    }
  });
  file.commit();
}

}  // namespace lockstep::cli
