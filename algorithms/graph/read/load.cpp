// A file's first lines settle its format. The rest is parsed in blocks, whose bounds depend on the
// text alone and whose reports are joined in order, so the first bad line is found at any worker
// count. Then the vertices are numbered and the rows are built.

#include <algorithm>
#include <array>
#include <fstream>

#include <lockstep/graph/load.hpp>

#include "../scratch_pool.hpp"
#include "../size_limit.hpp"
#include "block_parser.hpp"
#include "file_format.hpp"
#include "parsed_edges.hpp"
#include "text_file.hpp"

namespace lockstep::graph {
namespace {

struct block_scratch {
  std::vector<char> text;
  block_parser parser;
};

/// Damaged gzip can yield nonsense, so it is named as the likely cause of a bad line.
[[noreturn]] void refuse(text_file& text, const remark& fault) {
  text.look_for_failure();
  const std::optional<std::string>& damage = text.failure();
  if (!damage) throw load_error(fault.text, fault.line);
  throw load_error(fault.line == 0 ? *damage : *damage + " (" + fault.text + ")", fault.line);
}

file_format read_preamble(text_file& text, const std::filesystem::path& file,
                          const load_options& options) {
  try {
    return recognise(file_head(text.head(), text.head_is_whole_file()), file, options);
  } catch (const load_error& fault) {
    refuse(text, {fault.line(), fault.what()});
  }
}

block_report parse_body(runtime& rt, text_file& text, const file_format& format,
                        parsed_edges& edges) {
  scratch_pool<block_scratch> pool;
  block_report total;
  total.lines = format.preamble_lines;
  text.skip(format.preamble_bytes);

  while (text.next_wave()) {
    edges.reserve(block_parser::most_edges_in(text.wave_bytes()));
    std::vector<block_report> reports(text.block_count());
    rt.for_each(reports.size() + 1,
                [&](range chunk) {
                  if (chunk.start() == 0) return text.read_ahead();
                  const std::size_t index = chunk.start() - 1;
                  pool.with([&](block_scratch& scratch) {
                    reports[index] = scratch.parser.parse(text.block(index, scratch.text), format);
                    edges.add(scratch.parser.numbered(), scratch.parser.named());
                  });
                },
                {.grain = 1});

    for (std::size_t index : range(0, reports.size())) {
      // Only now is it known which line holds a matrix's first surplus entry.
      const std::uint64_t allowed = format.declared_edges.value_or(0) - total.edges;
      if (format.matrix_size && reports[index].edges > allowed) {
        block_scratch scratch;
        reports[index] = scratch.parser.parse(text.block(index, scratch.text), format, allowed);
      }
      total.append(reports[index]);
      if (total.fault) refuse(text, *total.fault);
    }
    if (const auto reason =
            why_too_large(edges.names().size(), total.edges, edges.names().bytes())) {
      throw load_error("the graph is too large: so far, " + *reason, total.lines);
    }
  }
  if (const auto& cause = text.failure()) throw load_error(*cause, total.lines + 1);
  return total;
}

std::string shortfall(const file_format& format, const block_report& body) {
  return "line " + std::to_string(format.declaring_line) + " declares " +
         std::to_string(format.declared_edges.value_or(0)) +
         (format.matrix_size ? " entries" : " edges") + ", but the file ends after " +
         std::to_string(body.edges);
}

load_error cut_short(const file_format& format, const block_report& body) {
  return {"the file is cut short: " + shortfall(format, body) +
              "; download or copy it again, or correct that count",
          body.lines};
}

/// An edge list's header may count its lines, its distinct edges or both directions of each edge,
/// and may be out of date, so a shortfall is fatal only if the last line is unfinished too.
void check_for_truncation(const file_format& format, const block_report& body,
                          const csr_graph& graph, std::vector<remark>& warnings) {
  const std::uint64_t declared = format.declared_edges.value_or(0);
  if (body.edges >= declared) return;
  const bool counts_both_ways =
      declared == 2 * body.edges || declared == 2 * body.edges - graph.self_loop_count();
  if (counts_both_ways && format.direction == direction::undirected) return;
  if (body.ends_mid_line) throw cut_short(format, body);
  warnings.push_back({body.lines, "the file may be cut short: " + shortfall(format, body)});
}

void collect_doubts(const file_format& format, const block_report& body,
                    std::vector<remark>& warnings) {
  const bool mostly_numbers = 2 * body.rows_with_words < body.edges;
  if (body.uneven_row) warnings.push_back(*body.uneven_row);
  if (body.word_as_name && mostly_numbers) warnings.push_back(*body.word_as_name);
  if (body.fraction_as_name && !mostly_numbers) warnings.push_back(*body.fraction_as_name);
  if (body.edge_like_comment && !mostly_numbers) warnings.push_back(*body.edge_like_comment);

  if (format.possible_counts && !format.declared_edges && body.edges > 3) {
    const auto [vertices, edges] = *format.possible_counts;
    if (edges == body.edges - 1 && body.highest == std::max(vertices, edges)) {
      warnings.push_back({format.preamble_lines + 1,
                          "this row was read as an edge, but may count the vertices and the edges; "
                          "if it does, pass --header"});
    }
  }
}

/// Graphalytics keeps a graph's vertices in X.v, one on each line, beside its edges in X.e.
void check_vertex_file(std::filesystem::path file, const csr_graph& graph,
                       std::vector<remark>& warnings) {
  std::error_code absent;
  if (file.extension() != ".e" || !is_regular_file(file.replace_extension(".v"), absent)) return;
  std::ifstream lines(file);
  std::size_t listed = 0;
  for (std::string line; std::getline(lines >> std::ws, line);) ++listed;
  if (listed <= graph.vertex_count()) return;
  warnings.push_back({0, file.filename().string() + " lists " + std::to_string(listed) +
                             " vertices, but only the " + std::to_string(graph.vertex_count()) +
                             " that have edges were read"});
}

csr_graph read_graph(runtime& rt, const std::filesystem::path& file, const load_options& options,
                     std::vector<remark>& warnings) {
  text_file text(file);
  const file_format format = read_preamble(text, file, options);
  parsed_edges edges(rt);
  const block_report body = parse_body(rt, text, format, edges);
  const direction kind = options.direction.value_or(format.direction);
  warnings = format.warnings;
  if (options.on_read) {
    options.on_read(
        {format.matrix_size ? format::matrix_market : format::edge_list, format.columns > 2});
  }

  if (format.matrix_size) {
    if (body.edges < format.declared_edges) throw cut_short(format, body);
    return std::move(edges).build_matrix(*format.matrix_size, kind);
  }
  if (body.edges == 0) {
    throw load_error("the file has a header but no edges; if this row is an edge, pass --no-header",
                     format.preamble_lines);
  }
  csr_graph graph = std::move(edges).build_named(body.highest, kind);
  collect_doubts(format, body, warnings);
  check_for_truncation(format, body, graph, warnings);
  check_vertex_file(file, graph, warnings);
  return graph;
}

std::string located(const std::filesystem::path& file, const remark& note) {
  return (file == "-" ? "standard input" : file.string()) +
         (note.line > 0 ? ", line " + std::to_string(note.line) : "") + ": " + note.text;
}

}  // namespace

std::string_view name_of(format kind) {
  constexpr std::array<std::string_view, 9> names = {"edge list", "Matrix Market", "METIS",
                                                     "DIMACS",    "Graphalytics",  "Pajek",
                                                     "GML",       "GraphML",       "binary"};
  return names.at(static_cast<std::size_t>(kind));
}

csr_graph load(runtime& rt, const std::filesystem::path& file, const load_options& options) {
  std::vector<remark> warnings;
  csr_graph graph = [&] {
    try {
      return read_graph(rt, file, options, warnings);
    } catch (const load_error& fault) {
      throw load_error(located(file, {fault.line(), fault.what()}), fault.line());
    }
  }();
  if (options.on_warning) {
    for (const remark& warning : warnings) options.on_warning(located(file, warning));
  }
  return graph;
}

}  // namespace lockstep::graph
