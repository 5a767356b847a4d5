// An edge list has no standard. Its direction, separator and header are worked out here from its
// first lines, and every guess that could lose data leaves a warning.

#include <algorithm>
#include <array>
#include <span>

#include "file_format.hpp"

namespace lockstep::graph {
namespace {

using lines = std::span<const file_head::line>;

/// KONECT opens with "% sym|asym|bip WEIGHTS" and "% EDGES VERTICES VERTICES". SNAP has
/// "# Undirected graph ..." and "# Nodes: N Edges: M".
void read_comments(lines comments, file_format& format) {
  bool konect = false;
  row words;
  for (const auto& comment : comments) {
    const std::string text = lower_case(trimmed(comment.text.substr(1)));
    if (text.empty() || words.split(text, ' ')) continue;
    std::optional<std::uint64_t> edges;

    if (comment.text.front() == '%' && words.size() <= 2 &&
        (words[0] == "sym" || words[0] == "asym" || words[0] == "bip")) {
      konect = true;
      format.bipartite = words[0] == "bip";
      if (words[0] != "asym") format.direction = direction::undirected;
    } else if (konect && words.size() == 3 && to_integer(words[1]) && to_integer(words[2])) {
      edges = to_integer(words[0]);
    } else if (words[0] == "nodes:" && words[2] == "edges:") {
      edges = to_integer(words[3]);
    } else if (words[0].starts_with("undirected")) {
      format.direction = direction::undirected;
    }
    if (edges) {
      format.declared_edges = edges;
      format.declaring_line = comment.number;
    }
  }
}

/// The first mark that divides most rows, unless blanks divide them better: "1 2 0,5".
char find_separator(lines rows) {
  row fields;
  const auto divides_most = [&](char separator, auto is_divided) {
    const auto divided = std::count_if(rows.begin(), rows.end(), [&](const auto& line) {
      return !fields.split(line.text, separator) && fields.size() > 1 && is_divided(line.text);
    });
    return 2 * static_cast<std::size_t>(divided) >= rows.size();
  };
  const bool blanks_suffice = divides_most(row::tabs_or_spaces, [&](std::string_view text) {
    if (to_integer(fields[0]) && to_integer(fields[1])) return true;
    if (fields.split_at_spaces()) return fields.size() == 2 && text.ends_with('}');
    return !fields[0].ends_with(',') && !fields[0].ends_with(';');
  });
  for (const char mark : {';', ',', '|'}) {
    if (!blanks_suffice && divides_most(mark, [](std::string_view) { return true; })) return mark;
  }
  return row::tabs_or_spaces;
}

/// "Source Node", "from_id" and "FromNodeId" come down to "source" and "from".
std::string column_word(std::string_view field) {
  std::string word = lower_case(field);
  std::erase_if(word,
                [](char c) { return std::string_view(" _-.:").find(c) != std::string::npos; });
  for (const std::string_view noise : {"node", "vertex", "name", "id"}) {
    const std::size_t at = word.find(noise);
    if (at != std::string::npos) word.erase(at, noise.size());
  }
  return word;
}

/// Where the ends of an edge are, if these fields are the usual names for them.
std::optional<std::pair<std::size_t, std::size_t>> find_named_columns(const row& fields) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 11> usual = {{
      {"source", "target"},
      {"source", "destination"},
      {"source", "dest"},
      {"from", "to"},
      {"src", "dst"},
      {"src", "dest"},
      {"src", "tgt"},
      {"src", "trg"},
      {"src", "target"},
      {"origin", "destination"},
      {"start", "end"},
  }};
  std::vector<std::string> words(fields.size());
  for (std::size_t i = 0; i < words.size(); ++i) words[i] = column_word(fields[i]);
  const auto column = [&](std::string_view word) {
    return static_cast<std::size_t>(std::find(words.begin(), words.end(), word) - words.begin());
  };
  for (const auto& [from, to] : usual) {
    if (std::max(column(from), column(to)) < words.size()) return {{column(from), column(to)}};
  }
  return std::nullopt;
}

class header_search {
 public:
  header_search(lines rows, file_format& format) : rows_(rows), format_(format) {}

  /// Returns how many of the rows are titles and column names rather than edges.
  std::size_t run(std::optional<bool> has_header) {
    if (has_header == false) return 0;
    constexpr std::size_t most_titles = 8;
    for (std::size_t i = 0; i < std::min(rows_.size(), most_titles + 1); ++i) {
      if (!split(i) || (to_integer(fields_[0]) && to_integer(fields_[1]))) break;
      const auto named = find_named_columns(fields_);
      if (!named || (!has_header && names_vertices(i, named->first, named->second))) continue;
      std::tie(format_.from_column, format_.to_column) = *named;
      format_.columns = fields_.size();
      format_.header = rows_[i].text;
      if (i > 0)
        warn("skipped as a title, since the columns are named on line " +
             std::to_string(rows_[i].number));
      return i + 1;
    }
    if (!has_header) {
      if (!is_words_above_numbers() && !is_numbered_pair()) return 0;
      warn("skipped as a header; if it is an edge, pass --no-header");
    }
    if (split(1)) format_.columns = fields_.size();
    format_.header = rows_.front().text;
    return 1;
  }

 private:
  bool split(std::size_t i) {
    return i < rows_.size() && !fields_.split(rows_[i].raw, format_.separator);
  }

  /// A flow network may really have an edge from "source" to "target".
  bool names_vertices(std::size_t candidate, std::size_t from, std::size_t to) const {
    row other;
    return std::any_of(rows_.begin(), rows_.end(), [&](const file_head::line& line) {
      if (line.text == rows_[candidate].text || other.split(line.raw, format_.separator)) {
        return false;
      }
      return other[0] == fields_[from] || other[1] == fields_[from] || other[0] == fields_[to] ||
             other[1] == fields_[to];
    });
  }

  bool is_words_above_numbers() {
    if (rows_.size() < 2 || !split(0) || fields_.size() < 2 || is_number(fields_[0]) ||
        is_number(fields_[1]) || names_vertices(0, 0, 1)) {
      return false;
    }
    bool ends_are_numbers = true;
    bool weights_are_numbers = !fields_[2].empty() && !is_number(fields_[2]);
    for (std::size_t i = 1; split(i); ++i) {
      if (rows_[i].text == rows_.front().text || fields_.size() < 2) continue;
      ends_are_numbers = ends_are_numbers && is_number(fields_[0]) && is_number(fields_[1]);
      weights_are_numbers = weights_are_numbers && is_number(fields_[2]);
    }
    return ends_are_numbers || weights_are_numbers;
  }

  /// "node1 node2" or "geneA geneB", above names that are not like them.
  bool is_numbered_pair() {
    if (rows_.size() < 2 || !split(0) || fields_[0].size() < 3) return false;
    const std::string first = lower_case(fields_[0]);
    const std::string second = lower_case(fields_[1]);
    const std::string stem = first.substr(0, first.size() - 1);
    const bool pair = (first == stem + '1' && second == stem + '2') ||
                      (first == stem + 'a' && second == stem + 'b');
    return pair && stem.find_first_of("0123456789") == std::string::npos &&
           std::none_of(rows_.begin() + 1, rows_.end(), [&](const file_head::line& line) {
             return lower_case(line.text).find(stem) != std::string::npos;
           });
  }

  void warn(const std::string& text) {
    format_.warnings.push_back({rows_.front().number, cited(rows_.front().text) + " was " + text});
  }

  lines rows_;
  file_format& format_;
  row fields_;
};

void read_first_edge(const file_head::line& line, file_format& format) {
  row fields;
  if (fields.split(line.raw, format.separator)) return;  // reported when the edges are parsed
  format.columns = fields.size();
  const auto first = to_integer(fields[0]);
  const auto last = to_integer(fields[fields.size() - 1]);
  if (first && last) format.possible_counts = {*first, *last};

  if (fields[0].ends_with(':') && to_integer(fields[0].substr(0, fields[0].size() - 1))) {
    throw load_error("this looks like an adjacency list; put one edge on each line", line.number);
  }
  if (fields[1] == "->" || fields[1] == "--" || fields[1] == "=>") {
    throw load_error("remove the " + cited(fields[1]) + " between the two names of each edge",
                     line.number);
  }
  if (format.separator == row::tabs_or_spaces && fields.split_at_spaces() && fields.size() > 2 &&
      !is_number(fields[1]) && !is_number(fields[2])) {
    format.warnings.push_back({line.number, "read as an edge from " + cited(fields[0]) + " to " +
                                                cited(fields[1]) +
                                                "; if names hold spaces, put tabs between them"});
  }
}

}  // namespace

file_format edge_list_format(const file_head& head, const load_options& options) {
  file_format format;
  read_comments(head.comments, format);
  format.separator = options.separator ? *options.separator : find_separator(head.rows);

  row first;
  format.delimited =
      !first.split(head.rows.front().raw, format.separator) && !first.split_at_spaces();

  if (const std::size_t skipped = header_search(head.rows, format).run(options.header)) {
    format.preamble_bytes = head.rows[skipped - 1].stop;
    format.preamble_lines = head.rows[skipped - 1].number;
  } else {
    format.preamble_bytes = head.rows.front().start;
    format.preamble_lines = head.rows.front().number - 1;
    read_first_edge(head.rows.front(), format);
  }
  return format;
}

}  // namespace lockstep::graph
