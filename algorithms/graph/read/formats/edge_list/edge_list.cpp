// An edge list has no standard. Its direction, separator, header and columns are worked out here
// from its first lines, and every guess that could lose data leaves a warning.

#include <algorithm>
#include <array>

#include "../../fields.hpp"
#include "../../rows/read_rows.hpp"
#include "../formats.hpp"
#include "columns.hpp"

namespace lockstep::graph::readers {
namespace {

/// KONECT opens with "% sym|asym|bip WEIGHTS" and "% EDGES VERTICES VERTICES". SNAP has
/// "# Undirected graph ..." and "# Nodes: N Edges: M".
void read_comments(sampled_rows comments, row_layout& layout) {
  bool konect = false;
  row words;
  for (const auto& comment : comments) {
    const std::string text = lower_case(trimmed(comment.text.substr(1)));
    if (text.empty() || words.split(text, ' ')) continue;
    std::optional<std::uint64_t> edges;

    if (comment.text.front() == '%' && words.size() <= 2 &&
        (words[0] == "sym" || words[0] == "asym" || words[0] == "bip")) {
      konect = true;
      layout.bipartite = words[0] == "bip";
      if (words[0] != "asym") layout.direction = direction::undirected;
    } else if (konect && words.size() == 3 && to_integer(words[1]) && to_integer(words[2])) {
      edges = to_integer(words[0]);
    } else if (words[0] == "nodes:" && words[2] == "edges:") {
      edges = to_integer(words[3]);
    } else if (words[0].starts_with("undirected")) {
      layout.direction = direction::undirected;
    }
    if (edges) {
      layout.declared_edges = edges;
      layout.declaring_line = comment.number;
    }
  }
}

void check_first_edge(reading& in, const file_head::line& line, const row& fields, char separator) {
  const auto opens = [&](char open, char close) {
    return fields[0].starts_with(open) && fields[0].find(close) == std::string_view::npos &&
           line.text.find(close) != std::string_view::npos && !line.text.starts_with('"');
  };
  if (opens('(', ')') || opens('[', ']')) {
    throw load_error(
        "remove the brackets round each edge, or put double quotes round a name that "
        "starts with one",
        line.number);
  }
  // The rest is about which columns are the ends.
  if (in.options().from_column || in.options().to_column) return;
  if (extension_of(in.file()) == ".sif") {
    throw load_error(
        "a SIF file has a relation between the two names; pass --to-column 3 if "
        "each line has one edge",
        line.number);
  }
  if (fields[0].ends_with(':') && to_integer(fields[0].substr(0, fields[0].size() - 1))) {
    throw load_error("this looks like an adjacency list; put one edge on each line", line.number);
  }
  if (fields[1] == "->" || fields[1] == "--" || fields[1] == "=>") {
    throw load_error("remove the " + cited(fields[1]) +
                         " between the two names of each edge, or pass --to-column 3",
                     line.number);
  }
  if (separator == row::tabs_or_spaces && fields.split_at_spaces() && fields.size() > 2 &&
      !is_number(fields[1]) && !is_number(fields[2])) {
    in.warn({line.number, "read as an edge from " + cited(fields[0]) + " to " + cited(fields[1]) +
                              "; if names hold spaces, put tabs between them"});
  }
}

/// SNAP names the columns in its last comment. Prose must not pass for that and move the ends.
column_names names_in_comment(reading& in, const row_layout& layout) {
  const auto& comments = in.head().comments;
  const std::string_view text = comments.empty() ? "" : trimmed(comments.back().text.substr(1));
  row fields;
  if (text.empty() || fields.split(text, layout.separator) || fields.size() != layout.columns)
    return {};
  column_names names(fields);
  if (has_asked_names(names, in.options()) || usual_ends(names) == column_pair(0, 1)) return names;
  return {};
}

/// Tables often open with a key or a date, which are seldom what the edges join.
bool seldom_names_vertices(std::string_view name) {
  constexpr std::array<std::string_view, 10> words{
      "id", "index", "key", "row", "unnamed: 0", "date", "time", "datetime", "timestamp", "year"};
  return std::ranges::count(words, lower_case(name)) > 0;
}

void find_ends(reading& in, const column_names& names, row_layout& layout) {
  const load_options& options = in.options();
  auto [from, to] = usual_ends(names).value_or(column_pair(0, 1));
  // An unnamed first column numbers the rows, as pandas writes it.
  if (from == 0 && names.size() > 2 && names[0].empty()) std::tie(from, to) = column_pair(1, 2);
  const auto choose = [&](const std::optional<std::string>& choice, const char* flag) {
    return choice ? std::optional(chosen_column(names, layout.columns, *choice, flag))
                  : std::nullopt;
  };
  const auto chosen_from = choose(options.from_column, "--from-column");
  const auto chosen_to = choose(options.to_column, "--to-column");
  layout.from_column = chosen_from.value_or(chosen_to == from ? to : from);
  layout.to_column = chosen_to.value_or(chosen_from == to ? from : to);
  if (layout.from_column == layout.to_column) {
    throw load_error("--from-column and --to-column must be different columns", 0);
  }
  const std::string_view tail = names[layout.from_column];
  const std::string_view head = names[layout.to_column];
  if (names.size() > 2 && ((!chosen_from && seldom_names_vertices(tail)) ||
                           (!chosen_to && seldom_names_vertices(head)))) {
    in.warn({layout.preamble_lines,
             "edges were read from " + cited(tail) + " to " + cited(head) +
                 "; pass --from-column and --to-column to say which columns hold their ends"});
  }
}

void find_direction(const column_names& names, sampled_rows edges, row_layout& layout) {
  const auto column = names.find("Type");
  if (!column || column == layout.from_column || column == layout.to_column) return;
  layout.direction_column = column;
  row fields;
  const bool undirected = std::ranges::all_of(edges, [&](const file_head::line& line) {
    return !fields.split(line.raw, layout.separator) && lower_case(fields[*column]) == "undirected";
  });
  if (undirected) layout.direction = direction::undirected;
}

/// Some lists open with "VERTICES EDGES".
std::optional<std::pair<std::uint64_t, std::uint64_t>> possible_counts(const file_head::line& first,
                                                                       const row_layout& layout) {
  row fields;
  if (!layout.header.empty() || layout.declared_edges || fields.split(first.raw, layout.separator))
    return std::nullopt;
  const auto vertices = to_integer(fields[0]);
  const auto edges = to_integer(fields[fields.size() - 1]);
  if (!vertices || !edges) return std::nullopt;
  return {{*vertices, *edges}};
}

/// The ends of the first edge, if they are words that might name columns instead.
std::vector<std::string> possible_header(reading& in, const row_layout& layout) {
  row fields;
  if (!layout.header.empty() || in.options().header || !layout.delimited ||
      fields.split(in.head().first_row().raw, layout.separator)) {
    return {};
  }
  std::vector<std::string> ends{std::string(fields[layout.from_column]),
                                std::string(fields[layout.to_column])};
  if (std::ranges::any_of(ends[0] + ends[1], is_digit)) return {};
  return ends;
}

/// Whether these are the names of vertices that have just one edge each.
bool are_leaves(const csr_graph& graph, std::span<const std::string> names) {
  return !names.empty() && std::ranges::all_of(names, [&](const std::string& name) {
    const std::optional<vertex> v = graph.find(name);
    return v && graph.out().degree(*v) + (graph.directed() ? graph.in().degree(*v) : 0) == 1;
  });
}

}  // namespace

row_layout edge_list_layout(reading& in) {
  const load_options& options = in.options();
  const file_head& head = in.head();
  row_layout layout;
  read_comments(head.comments, layout);
  const auto stated = stated_separator(head.first_row());
  sampled_rows rows = sampled_rows(head.rows).subspan(stated && head.rows.size() > 1 ? 1 : 0);
  layout.separator = options.separator.value_or(stated ? *stated : find_separator(rows));

  row fields;
  column_names names;
  if (const std::size_t skipped = count_header_rows(in, rows, layout.separator)) {
    const file_head::line& header = rows[skipped - 1];
    if (!fields.split(header.raw, layout.separator)) names = column_names(fields);
    if (omits_row_numbers(rows.subspan(skipped - 1), layout.separator)) names.prepend_unnamed();
    layout.header = header.text;
    const bool ruled = skipped < rows.size() && is_rule(rows[skipped].text);
    layout.start_after(ruled ? rows[skipped] : header);
    rows = rows.subspan(ruled ? skipped + 1 : skipped);
  } else {
    layout.preamble_bytes = rows.front().start;
    layout.preamble_lines = rows.front().number - 1;
  }

  // A first row that cannot be split is reported when the edges are parsed.
  if (!rows.empty() && !fields.split(rows.front().raw, layout.separator)) {
    layout.columns = fields.size();
    layout.delimited = !fields.split_at_spaces();
    if (layout.header.empty()) check_first_edge(in, rows.front(), fields, layout.separator);
  }
  if (layout.header.empty()) names = names_in_comment(in, layout);
  if (usual_ends(names) || has_asked_names(names, options)) layout.columns = names.size();

  find_ends(in, names, layout);
  if (!options.direction) find_direction(names, rows, layout);
  if (!rows.empty()) find_weights(in, names, rows, layout);
  return layout;
}

csr_graph read_edge_list(reading& in) {
  if (in.input().plain() == nullptr || has_quoted_breaks(in.head().text)) in.allow_quoted_breaks();
  const row_layout layout = edge_list_layout(in);
  const auto counts = possible_counts(in.head().first_row(), layout);
  const std::vector<std::string> first_ends = possible_header(in, layout);

  parsed_edges edges(in);
  const block_report body = read_rows(in, layout, edges);
  if (body.edges == 0) {
    throw load_error("the file has a header but no edges; if this row is an edge, pass --no-header",
                     layout.preamble_lines);
  }
  csr_graph graph =
      std::move(edges).build_named(body.highest, in.options().direction.value_or(layout.direction));
  voice_doubts(in, layout, body, graph);
  if (counts && body.edges > 3 && counts->second == body.edges - 1 &&
      body.highest == std::max(counts->first, counts->second)) {
    in.warn({layout.preamble_lines + 1,
             "this row was read as an edge, but may count the vertices and the edges; "
             "if it does, pass --header"});
  }
  if (body.edges > 3 && are_leaves(graph, first_ends)) {
    in.warn({layout.preamble_lines + 1,
             cited(first_ends[0]) + " and " + cited(first_ends[1]) +
                 " were read as vertices, but are in no other row; if they name the columns, "
                 "pass --header"});
  }
  return graph;
}

}  // namespace lockstep::graph::readers
