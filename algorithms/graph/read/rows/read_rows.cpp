// Rows are parsed in blocks, whose bounds depend on the text alone and whose reports are joined in
// order, so the first bad line is found at any worker count.

#include "read_rows.hpp"

#include "../../scratch_pool.hpp"
#include "../limits.hpp"
#include "block_parser.hpp"
#include "input/text/text_blocks.hpp"

namespace lockstep::graph::readers {
namespace {

struct block_scratch {
  std::vector<char> text;
  block_parser parser;
};

/// Stops at the first fault.
block_report parse_blocks(reading& in, const row_layout& layout, parsed_edges& edges) {
  text_blocks text(in.input(), layout.preamble_bytes, limits::line);
  scratch_pool<block_scratch> pool;
  idle_watch idle;
  block_report total;
  total.lines = layout.preamble_lines;

  while (text.next_wave()) {
    edges.reserve(layout.most_rows_in(text.wave_bytes()), layout.weighted);
    std::vector<block_report> reports(text.block_count());
    text.for_each_block(in.rt(), [&](std::size_t index) {
      pool.with([&](block_scratch& scratch) {
        reports[index] = scratch.parser.parse(text.block(index, scratch.text), layout);
        scratch.parser.deliver(edges);
      });
    });

    for (std::size_t index : range(0, reports.size())) {
      // Only now is it known which line holds the first surplus entry.
      const std::uint64_t allowed = layout.declared_edges.value_or(0) - total.edges;
      if (layout.count_is_binding && reports[index].edges > allowed) {
        block_scratch scratch;
        reports[index] = scratch.parser.parse(text.block(index, scratch.text), layout, allowed);
      }
      total.append(reports[index]);
      if (total.fault) return total;
      if (reports[index].edges > 0) idle.note_progress();
      idle.note_text(reports[index].bytes, total.lines);
    }
    in.check_size({edges.names().size(), total.edges, edges.names().bytes()}, total.lines);
  }
  text.check_end(total.lines);
  return total;
}

std::string shortfall(const row_layout& layout, const block_report& body) {
  return "line " + std::to_string(layout.declaring_line) + " declares " +
         std::to_string(layout.declared_edges.value_or(0)) +
         (layout.format == format::matrix_market ? " entries" : " edges") +
         ", but the file ends after " + std::to_string(body.edges);
}

/// A count that is not binding may be of lines, of distinct edges or of both directions of each
/// edge, and may be out of date, so a shortfall is fatal only if the last line is unfinished too.
void check_for_truncation(reading& in, const row_layout& layout, const block_report& body,
                          const csr_graph& graph) {
  const std::uint64_t declared = layout.declared_edges.value_or(0);
  if (body.edges >= declared) return;
  const bool counts_both_ways =
      declared == 2 * body.edges || declared == 2 * body.edges - graph.self_loop_count();
  if (counts_both_ways && layout.direction == direction::undirected) return;
  if (body.ends_mid_line) throw cut_short(shortfall(layout, body), body.lines);
  in.warn({body.lines, "the file may be cut short: " + shortfall(layout, body)});
}

}  // namespace

block_report read_rows(reading& in, const row_layout& layout, parsed_edges& edges) {
  const bool can_start_over = in.input().plain() != nullptr && layout.format == format::edge_list;
  block_report body = parse_blocks(in, layout, edges);
  // Few files have line breaks in quotes, so a plain one is first read as if it had none.
  if (body.ends_in_quotes && can_start_over) {
    edges.clear();
    in.allow_quoted_breaks();
    body = parse_blocks(in, layout, edges);
  }
  if (body.fault) throw load_error(body.fault->text, body.fault->line);
  return body;
}

csr_graph read_indexed_rows(reading& in, const row_layout& layout) {
  const std::uint64_t vertices = layout.vertex_count.value_or(0);
  in.check_declared_size({vertices, layout.declared_edges.value_or(0)}, layout.declaring_line);
  parsed_edges edges(in);
  const block_report body = read_rows(in, layout, edges);
  if (layout.count_is_binding && body.edges < layout.declared_edges) {
    throw cut_short(shortfall(layout, body), body.lines);
  }
  csr_graph graph =
      std::move(edges).build_indexed(vertices, in.options().direction.value_or(layout.direction));
  check_for_truncation(in, layout, body, graph);
  return graph;
}

void voice_doubts(reading& in, const row_layout& layout, const block_report& body,
                  const csr_graph& graph) {
  const auto voice = [&](const std::optional<remark>& doubt) {
    if (doubt) in.warn(*doubt);
  };
  voice(body.uneven_row);
  if (2 * body.rows_with_words < body.edges) {
    voice(body.word_as_name);
  } else {
    voice(body.fraction_as_name);
    std::optional<remark> skipped = body.edge_like_comment;
    if (skipped && body.edge_like_comments > 1) {
      skipped->text += " (" + std::to_string(body.edge_like_comments) + " such rows were skipped)";
    }
    voice(skipped);
  }
  voice(body.broken_name);
  voice(body.missing_weight);
  voice(body.other_direction);
  check_for_truncation(in, layout, body, graph);
}

}  // namespace lockstep::graph::readers
