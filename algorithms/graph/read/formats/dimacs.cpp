// c a comment
// p PROBLEM VERTICES EDGES
// a FROM TO WEIGHT     for shortest paths (sp) and flows (max)
// e FROM TO [WEIGHT]   for colouring and cliques (edge, col); PACE's files (tw) leave out the e

#include "../fields.hpp"
#include "../limits.hpp"
#include "../rows/read_rows.hpp"
#include "formats.hpp"

namespace lockstep::graph::readers {
namespace {

/// The first line after `previous` that is not a comment and does not describe a vertex.
std::optional<file_head::line> next_statement(const file_head& head,
                                              const file_head::line& previous = {}) {
  std::string_view rest = head.text.substr(previous.stop);
  for (std::uint64_t number = previous.number + 1; !rest.empty(); ++number) {
    const std::size_t start = head.text.size() - rest.size();
    const std::string_view raw = take_line(rest);
    const std::string_view text = trimmed(raw);
    if (is_empty_row(text) || is_comment(text) || text.starts_with('c') || text.starts_with("n "))
      continue;
    return {{text, raw, number, start, head.text.size() - rest.size()}};
  }
  return std::nullopt;
}

bool is_problem(const file_head::line& line, row& words) {
  return !words.split(line.text, ' ') && words[0] == "p" && words.size() == 4 &&
         !is_number(words[1]) && to_integer(words[2]) && to_integer(words[3]);
}

}  // namespace

bool has_dimacs_problem(const file_head& head) {
  row words;
  const auto line = next_statement(head);
  return line && is_problem(*line, words);
}

csr_graph read_dimacs(reading& in) {
  row words;
  const auto line = next_statement(in.head());
  if (!line) {
    throw load_error("the line 'p PROBLEM VERTICES EDGES' should come within the first " +
                         limits::spelled(limits::head),
                     0);
  }
  if (!is_problem(*line, words)) {
    throw load_error("expected 'p PROBLEM VERTICES EDGES', but found " + cited(line->text),
                     line->number);
  }
  const std::string problem = lower_case(words[1]);
  const bool has_arcs = problem == "sp" || problem == "max";
  if (!has_arcs && problem != "edge" && problem != "edges" && problem != "col" && problem != "tw") {
    throw load_error(
        "the DIMACS problem is " + cited(problem) + "; it should be sp, max, edge, col or tw",
        line->number);
  }

  row_layout layout;
  layout.format = format::dimacs;
  layout.separator = ' ';
  layout.direction = has_arcs ? direction::directed : direction::undirected;
  layout.vertex_count = to_integer(words[2]);
  layout.declared_edges = to_integer(words[3]);
  layout.declaring_line = line->number;
  // The colouring instances disagree on whether an edge counts once or twice.
  layout.count_is_binding = has_arcs;
  layout.start_after(*line);
  if (problem != "tw") layout.tag = has_arcs ? 'a' : 'e';
  layout.from_column = layout.tag != 0 ? 1 : 0;
  layout.to_column = layout.from_column + 1;
  layout.weight_column = layout.to_column + 1;

  const auto first = next_statement(in.head(), *line);
  const bool has_weights =
      first && !words.split(first->text, ' ') ? words.size() > layout.weight_column : has_arcs;
  has_weights ? in.found_weights() : in.found_no_weights();
  layout.columns = layout.weight_column + (has_weights ? 1 : 0);
  layout.weighted = in.keeps_weights();
  layout.weights = weight_rules(in.options());
  return read_indexed_rows(in, layout);
}

}  // namespace lockstep::graph::readers
