// A METIS file has no mark of its own, so only its shape tells it from an edge list.

#include "header.hpp"

#include "../../fields.hpp"
#include "../formats.hpp"

namespace lockstep::graph::readers {
namespace {

/// What the lines after a header are like, taken as lists of neighbours.
struct list_survey {
  void add(std::string_view line, const metis_header& header, std::size_t header_words) {
    ++lines;
    if (line.empty()) return;
    last_list = lines;
    std::uint64_t words = 0;
    for (std::string_view word; !(word = take_word(line)).empty(); ++words) {
      numeric = numeric && is_number(word);
      if (words < header.vertex_values ||
          (header.edge_weights && (words - header.vertex_values) % 2 == 1))
        continue;
      const auto neighbour = to_vertex(word, header.vertices);
      well_formed = well_formed && neighbour;
      ++neighbours;
      self_loops += neighbour == lines - 1 ? 1U : 0U;
      balance += imbalance(static_cast<vertex>(lines - 1), neighbour.value_or(0));
    }
    if (header.edge_weights && (words - header.vertex_values) % 2 == 1) well_formed = false;
    ragged = ragged || words != header_words;
  }

  std::uint64_t lines = 0;
  std::uint64_t last_list = 0;
  std::uint64_t neighbours = 0;
  std::uint64_t self_loops = 0;
  std::uint64_t balance = 0;
  bool numeric = true;
  bool well_formed = true;
  /// Whether any has more or fewer numbers than the header, as no row of an edge list should.
  bool ragged = false;
};

}  // namespace

std::optional<metis_header> metis_header::read(std::string_view line) {
  const auto vertices = to_integer(take_word(line));
  const auto edges = to_integer(take_word(line));
  const std::string_view code = take_word(line);
  const std::string_view fourth = take_word(line);
  const auto constraints = fourth.empty() ? 1 : to_integer(fourth);
  if (!vertices || !edges || !constraints || *constraints > max_vertices || !line.empty() ||
      code.size() > 3 || code.find_first_not_of("01") != std::string_view::npos) {
    return std::nullopt;
  }
  const std::uint64_t digits = to_integer(code).value_or(0);
  return {{*vertices, *edges,
           digits / 100 + digits / 10 % 10 * std::max<std::uint64_t>(*constraints, 1),
           digits % 10 == 1}};
}

bool has_metis_shape(const file_head& head, bool named_so) {
  const file_head::line& first = head.first_row();
  const auto header = metis_header::read(first.text);
  if (!header) return false;
  std::size_t header_words = 0;
  for (std::string_view rest = first.text; !take_word(rest).empty();) ++header_words;

  list_survey lists;
  for (std::string_view rest = head.text.substr(first.stop); !rest.empty();) {
    if (const std::string_view line = trimmed(take_line(rest)); !is_comment(line)) {
      lists.add(line, *header, header_words);
    }
    if (!lists.numeric) return named_so && lists.ragged;
    if (!named_so && (!lists.well_formed || lists.last_list > header->vertices)) return false;
    if (lists.last_list > head.rows.size() && !lists.ragged && rest.size() > 1 << 16) return false;
  }

  const bool exact = head.is_whole_file && lists.well_formed &&
                     lists.last_list <= header->vertices &&
                     header->is_met_by(lists.neighbours, lists.self_loops) && lists.balance == 0;
  if (named_so)
    return exact || lists.ragged || lists.lines == header->vertices ||
           (!head.is_whole_file && lists.lines == 0);
  if (lists.ragged) {
    return exact || (lists.self_loops == 0 && lists.lines >= header->vertices) ||
           !head.is_whole_file;
  }
  if (!exact || lists.neighbours == lists.self_loops) return false;
  throw load_error(
      "this reads both as METIS and as an edge list; pass --format metis or --format edges",
      first.number);
}

}  // namespace lockstep::graph::readers
