#include <algorithm>

#include "file_format.hpp"

namespace lockstep::graph {
namespace {

bool is_dimacs(const file_head& head) {
  row words;
  for (const auto& line : head.rows) {
    if (words.split(line.text, ' ')) return false;
    if (words[0] == "c") continue;
    return words[0] == "p" && words.size() == 4 && !is_number(words[1]) && to_integer(words[2]) &&
           to_integer(words[3]);
  }
  return false;
}

bool is_gml(const file_head& head) {
  for (std::size_t i = 0; i < head.rows.size(); ++i) {
    const std::string_view text = head.rows[i].text;
    if (!text.starts_with("graph")) continue;
    std::string_view rest = trimmed(text.substr(5));
    if (rest.empty() && i + 1 < head.rows.size()) rest = head.rows[i + 1].text;
    if (rest == "[" || rest.starts_with("[ ")) return true;
  }
  return false;
}

/// A METIS file is "VERTICES EDGES [WEIGHTS]", then a line of neighbours for each vertex, so only
/// its shape tells it from an edge list.
bool is_metis(const file_head& head, const std::filesystem::path& file) {
  row words;
  if (words.split(head.rows.front().text, ' ') || words.size() > 4) return false;
  const auto vertices = to_integer(words[0]);
  if (!vertices || !to_integer(words[1]) || words[2].size() > 3 ||
      words[2].find_first_not_of("01") != std::string_view::npos) {
    return false;
  }
  const std::size_t header_columns = words.size();
  const bool weighted = words[2].find('1') != std::string_view::npos;

  bool ragged = false;
  std::uint64_t lines = 0;
  std::uint64_t last_list = 0;
  for (std::string_view rest = head.text.substr(head.rows.front().stop); !rest.empty();) {
    const std::string_view line = trimmed(take_line(rest));
    if (is_comment(line)) continue;
    ++lines;
    if (line.empty()) continue;
    last_list = lines;
    if (lines > *vertices || words.split(line, ' ')) return false;
    ragged = ragged || words.size() != header_columns;
    for (std::size_t i = 0; i < words.size(); ++i) {
      const auto value = to_integer(words[i]);
      if (!value || (!weighted && (*value == 0 || *value > *vertices || *value == lines))) {
        return false;
      }
    }
    if (lines >= head.rows.size() && !ragged && !head.is_whole_file) return false;
  }
  const bool named = file.extension() == ".graph" || file.extension() == ".metis";
  const bool complete = !head.is_whole_file || lines >= *vertices;
  return last_list > 0 && (named ? ragged || complete : ragged && complete);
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

std::string_view other_format(const file_head& head, const std::filesystem::path& file) {
  const std::string first = lower_case(head.rows.front().text);
  const auto starts = [&](std::initializer_list<std::string_view> choices) {
    return std::any_of(choices.begin(), choices.end(),
                       [&](std::string_view choice) { return first.starts_with(choice); });
  };
  const auto has = [](std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
  };

  if (starts({"<!doctype html", "<html"})) return "a web page, perhaps from a failed download";
  if (starts({"version https://git-lfs"})) return "a Git LFS pointer that `git lfs pull` replaces";
  if (starts({"<?xml", "<graphml", "<gexf", "<!"})) {
    return has(head.text, "<graphml") ? "GraphML" : "XML";
  }
  if (starts({"*vertices", "*network"})) return "Pajek";
  if (starts({"digraph ", "digraph{", "graph ", "graph{", "strict "}) && has(first, "{") &&
      !has(first, "{'") && !has(first, "{}")) {
    return "Graphviz DOT";
  }
  if (first == "{" || first == "[" || starts({"{\"", "{ \"", "[[", "[{", "[ [", "[ {"}))
    return "JSON";
  if (is_gml(head)) return "GML";
  if (is_dimacs(head)) return "DIMACS";
  if (is_metis(head, file)) return "METIS";
  if (is_dense_matrix(head)) return "a dense adjacency matrix";
  return {};
}

}  // namespace

void refuse_other_formats(const file_head& head, const std::filesystem::path& file) {
  const std::string_view format = other_format(head, file);
  if (format.empty()) return;
  throw load_error("this looks like " + std::string(format) +
                       "; Lockstep reads edge lists, with two vertex names on each line, and "
                       "Matrix Market files",
                   head.rows.front().number);
}

}  // namespace lockstep::graph
