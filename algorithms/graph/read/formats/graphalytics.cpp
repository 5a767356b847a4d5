// X.v has a vertex on each line, X.e has "FROM TO [WEIGHT]", and X.properties may have
// "graph.X.directed = false".

#include "../fields.hpp"
#include "../rows/read_rows.hpp"
#include "formats.hpp"

namespace lockstep::graph::readers {
namespace {

/// The file of the same graph that has this extension, gzipped or not.
std::optional<std::filesystem::path> companion(std::filesystem::path file,
                                               const std::string& extension) {
  if (extension_of(file) == extension) return file;
  if (lower_case(file.extension().string()) == ".gz") file.replace_extension();
  file.replace_extension();
  for (const std::string& ending : {extension, extension + ".gz"}) {
    std::error_code absent;
    if (std::filesystem::path other = file.string() + ending; is_regular_file(other, absent))
      return other;
  }
  return std::nullopt;
}

std::optional<direction> read_stated_direction(reading& in) {
  std::string_view rest = in.head().text;
  for (std::uint64_t number = 1; !rest.empty(); ++number) {
    std::string_view line = trimmed(take_line(rest));
    const std::string_view key =
        without_padding(take_while(line, [](char c) { return c != '=' && c != ':'; }));
    if (line.empty() || !key.starts_with("graph.") || !key.ends_with(".directed")) continue;
    const std::string value = lower_case(without_padding(line.substr(1)));
    if (value == "true") return direction::directed;
    if (value == "false") return direction::undirected;
    throw load_error(
        cited(key) + " should be true or false; correct it, or pass --directed or --undirected",
        number);
  }
  return std::nullopt;
}

/// Each vertex is read as an edge to itself, which then only serves to name it.
block_report read_vertices(reading& in, parsed_edges& edges) {
  row_layout layout;
  layout.format = format::graphalytics;
  layout.columns = 1;
  layout.to_column = 0;
  if (row first;
      !in.head().rows.empty() && !first.split(in.head().first_row().raw, layout.separator)) {
    layout.columns = first.size();
  }
  block_report listed = read_rows(in, layout, edges);
  edges.keep_only_vertices();
  return listed;
}

}  // namespace

bool is_graphalytics(const std::filesystem::path& file) {
  const std::string extension = extension_of(file);
  return (extension == ".e" || extension == ".v") && companion(file, ".e") && companion(file, ".v");
}

csr_graph read_graphalytics(reading& in) {
  const std::filesystem::path given = in.file();
  const auto vertex_file = companion(given, ".v");
  const auto edge_file = companion(given, ".e");
  if (!is_graphalytics(given) || !vertex_file || !edge_file) {
    throw load_error(
        "Graphalytics keeps a graph in two files, X.e and X.v, side by side; for the edges alone, "
        "pass --format edges",
        0);
  }
  std::optional<direction> kind = in.options().direction;
  if (const auto properties = companion(given, ".properties"); properties && !kind) {
    in.open(*properties);
    kind = read_stated_direction(in);
  }

  parsed_edges edges(in);
  in.open(*vertex_file);
  const block_report listed = read_vertices(in, edges);

  in.open(*edge_file);
  row_layout layout;
  if (!in.head().rows.empty() || !in.head().is_whole_file) layout = edge_list_layout(in);
  layout.format = format::graphalytics;
  const block_report body = read_rows(in, layout, edges);
  csr_graph graph = std::move(edges).build_named(std::max(listed.highest, body.highest),
                                                 kind.value_or(layout.direction));
  voice_doubts(in, layout, body, graph);
  if (graph.vertex_count() > listed.edges) {
    in.warn({0, "the edges name vertices that " + vertex_file->filename().string() +
                    " lacks; there are " + std::to_string(graph.vertex_count()) +
                    " in all, where it lists " + std::to_string(listed.edges)});
  }
  return graph;
}

}  // namespace lockstep::graph::readers
