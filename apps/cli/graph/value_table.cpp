#include "value_table.hpp"

#include <algorithm>
#include <bit>

namespace lockstep::cli {
namespace {

/// Each is a weaker claim than the one before, so the greatest holds for several texts.
enum class encoding : std::uint8_t { ascii, utf8, other };

/// By the shape of its sequences, which text in an 8-bit encoding soon breaks.
encoding encoding_of(std::string_view text) {
  encoding found = encoding::ascii;
  int owed = 0;
  for (const char c : text) {
    const int ones = std::countl_one(static_cast<unsigned char>(c));
    if ((ones == 1) != (owed > 0) || ones > 4) return encoding::other;
    if (ones > 0) found = encoding::utf8;
    owed = ones > 1 ? ones - 1 : owed - ones;
  }
  return owed == 0 ? found : encoding::other;
}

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
  const char separator = style == table_style::csv ? ',' : '\t';
  if (style == table_style::csv) {
    // Without the mark, Excel reads UTF-8 as the system's own encoding. With it, the reverse.
    if (encoding_of_names(rt, graph) == encoding::utf8) file.write("\xef\xbb\xbf");
    file.write("vertex," + values.name + (labels ? ",label\n" : "\n"));
  }
  write_lines(rt, graph.vertex_count(), file, [&](std::string& text, range vertices) {
    std::string value;
    for (std::size_t i : vertices) {
      const auto v = static_cast<graph::vertex>(i);
      append_name(text, graph.name(v), style);
      text += separator;
      value.clear();
      values.append(value, v);
      values.holds_names ? append_name(text, value, style) : void(text += value);
      if (labels) append_name(text += separator, graph.label(v), style);
      text += '\n';
    }
  });
  file.commit();
}

}  // namespace lockstep::cli
