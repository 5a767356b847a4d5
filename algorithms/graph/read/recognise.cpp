#include <algorithm>

#include "fields.hpp"
#include "formats/formats.hpp"

namespace lockstep::graph::readers {
namespace {

bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::ranges::any_of(choices,
                             [&](std::string_view choice) { return text.starts_with(choice); });
}

/// "graph [" opens a line, or follows the creator's name.
bool opens_gml_graph(const file_head& head) {
  for (std::size_t i = 0; i < head.rows.size(); ++i) {
    const std::string_view text = head.rows[i].text;
    const std::size_t at =
        starts_with_any(text, {"Creator ", "Version "}) ? text.find(" graph") + 1 : 0;
    if (!text.substr(at).starts_with("graph")) continue;
    std::string_view rest = trimmed(text.substr(at + 5));
    if (rest.empty() && i + 1 < head.rows.size()) rest = head.rows[i + 1].text;
    if (rest == "[" || starts_with_any(rest, {"[ ", "[\t", "[]", "[node", "[directed"}))
      return true;
  }
  return false;
}

bool is_dense_matrix(const file_head& head) {
  constexpr std::size_t smallest = 4;
  if (head.rows.size() < smallest) return false;
  return std::all_of(head.rows.begin(), head.rows.end(), [&](const file_head::line& line) {
    const auto cells = std::count_if(line.text.begin(), line.text.end(),
                                     [](char c) { return c == '0' || c == '1'; });
    return line.text.find_first_not_of("01 \t,;") == std::string_view::npos &&
           line.text.size() + 1 >= 2 * static_cast<std::size_t>(cells) &&
           static_cast<std::size_t>(cells) >= head.rows.size();
  });
}

std::string_view unread_format(const file_head& head, std::string_view first) {
  const auto starts = [&](std::initializer_list<std::string_view> choices) {
    return starts_with_any(first, choices);
  };
  if (starts({"<!doctype html", "<html"})) return "a web page, perhaps from a failed download";
  if (starts({"version https://git-lfs"})) return "a Git LFS pointer that `git lfs pull` replaces";
  if (starts({"<?xml", "<gexf", "<!"})) return "XML other than GraphML";
  if (starts({"digraph ", "digraph{", "graph ", "graph{", "strict "}) && has(first, "{") &&
      !has(first, "{'") && !has(first, "{}")) {
    return "Graphviz DOT";
  }
  if (first == "{" || first == "[" || starts({"{\"", "{ \"", "[[", "[{", "[ [", "[ {"}))
    return "JSON";
  if (is_dense_matrix(head)) return "a dense adjacency matrix";
  return {};
}

}  // namespace

format recognise(reading& in) {
  if (has_binary_signature(in.input().stream())) return format::binary;
  if (is_graphalytics(in.file())) return format::graphalytics;
  const file_head& head = in.head();
  if (has_matrix_market_banner(head)) return format::matrix_market;

  const std::string first = lower_case(head.first_row().text);
  const std::string extension = extension_of(in.file());
  if (first.starts_with('<') && (has(head.bytes, "<graphml") || has(head.bytes, ":graphml"))) {
    return format::graphml;
  }
  if (starts_with_any(first, {"*vertices", "*network"})) return format::pajek;
  if (opens_gml_graph(head)) return format::gml;
  if (has_dimacs_problem(head)) return format::dimacs;
  if (has_metis_shape(head, extension == ".graph" || extension == ".metis")) return format::metis;

  if (const std::string_view other = unread_format(head, first); !other.empty()) {
    throw load_error(
        "this looks like " + std::string(other) +
            ", which Lockstep does not read; if it is an edge list, pass --format edges",
        head.first_row().number);
  }
  // What is damaged at its start is still better explained by its own reader.
  if (extension == ".graphml") return format::graphml;
  if (extension == ".gml") return format::gml;
  if (extension == ".metis") return format::metis;
  if (first.starts_with('*') && (extension == ".net" || extension == ".paj")) return format::pajek;
  if (starts_with_any(first, {"c ", "p ", "a ", "e "}) &&
      (extension == ".gr" || extension == ".col" || extension == ".dimacs")) {
    return format::dimacs;
  }
  return format::edge_list;
}

}  // namespace lockstep::graph::readers
