// A file's bytes are unpacked (algorithms/input), its first lines settle its format
// (recognise.cpp), and that format's reader (formats/) gathers the edges and numbers the vertices
// (collect/). The formats with an edge on each line share one parallel parser (rows/).

#include <array>
#include <cmath>

#include <lockstep/graph/load.hpp>

#include "formats/formats.hpp"
#include "reading.hpp"

namespace lockstep::graph {
namespace readers {
namespace {

struct known_format {
  std::string_view name;
  csr_graph (*read)(reading&);
  bool has_columns = false;
  bool has_attributes = false;
};

// In the order of `format`.
constexpr std::array<known_format, 9> known_formats = {{
    {.name = "edge list", .read = read_edge_list, .has_columns = true},
    {.name = "Matrix Market", .read = read_matrix_market},
    {.name = "METIS", .read = read_metis},
    {.name = "DIMACS", .read = read_dimacs},
    {.name = "Graphalytics", .read = read_graphalytics, .has_columns = true},
    {.name = "Pajek", .read = read_pajek},
    {.name = "GML", .read = read_gml, .has_attributes = true},
    {.name = "GraphML", .read = read_graphml, .has_attributes = true},
    {.name = "binary", .read = read_binary_file},
}};

csr_graph read_as(format kind, reading& in) {
  const known_format& known = known_formats.at(static_cast<std::size_t>(kind));
  const load_options& options = in.options();
  const auto refuse = [&](const char* flags) {
    throw load_error(
        "a " + std::string(known.name) + " file has no columns to choose; leave out " + flags, 0);
  };
  if (!known.has_columns) {
    if (options.from_column || options.to_column) refuse("--from-column and --to-column");
    if (options.weight_column && !known.has_attributes) refuse("--weight-column");
  }
  try {
    return known.read(in);
  } catch (const load_error& fault) {
    // METIS alone is known only by its shape.
    if (kind != format::metis || options.format || extension_of(in.file()) == ".metis" ||
        in.input().stream().failure())
      throw;
    throw load_error(std::string(fault.what()) + " (if this is not METIS, pass --format edges)",
                     fault.line());
  }
}

}  // namespace
}  // namespace readers

std::string_view name_of(format kind) {
  return readers::known_formats.at(static_cast<std::size_t>(kind)).name;
}

csr_graph load(runtime& rt, const std::filesystem::path& file, const load_options& options) {
  readers::reading in(rt, options);
  format kind = {};
  csr_graph graph = [&] {
    try {
      in.open(file);
      if (const double stand_in = options.missing_weight.value_or(0);
          !std::isfinite(stand_in) || stand_in < 0) {
        throw load_error("the missing weight must be finite, and not negative", 0);
      }
      kind = options.format ? *options.format : recognise(in);
      return readers::read_as(kind, in);
    } catch (const load_error& fault) {
      throw in.explain(fault);
    }
  }();
  if (options.on_warning) {
    for (const std::string& warning : in.warnings()) options.on_warning(warning);
  }
  if (options.on_read) options.on_read({kind, in.has_weights()});
  return graph;
}

}  // namespace lockstep::graph
