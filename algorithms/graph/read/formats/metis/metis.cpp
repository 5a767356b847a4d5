// After the header, line i lists the neighbours of vertex i, and a blank line is a vertex that has
// none. So each wave is gone over twice: once to count the blocks' lines, and once to parse them.
// Both ends list an edge. The lower's listing is kept, and a checksum shows that the other agrees.

#include <bit>

#include "../../../scratch_pool.hpp"
#include "../../collect/parsed_edges.hpp"
#include "../../limits.hpp"
#include "../../rows/number_pairs.hpp"
#include "../formats.hpp"
#include "header.hpp"

namespace lockstep::graph::readers {
namespace {

struct list_totals {
  std::uint64_t bytes = 0;
  std::uint64_t lines = 0;
  /// Lines that are not comments.
  std::uint64_t lists = 0;
  std::uint64_t neighbours = 0;
  std::uint64_t self_loops = 0;
  std::uint64_t balance = 0;
  std::optional<remark> fault;
};

list_totals count_lists(std::string_view text) {
  list_totals counts;
  counts.bytes = text.size();
  for (; !text.empty(); ++counts.lines)
    counts.lists += is_comment(trimmed(take_line(text))) ? 0U : 1U;
  return counts;
}

struct list_rules {
  metis_header header;
  weight_rules weights;
  bool weighted;
  /// Whether each listing is an arc of its own.
  bool directed;
};

class list_parser {
 public:
  std::vector<char> text;

  /// Parses a block that follows so many lines and lists, and adds its findings to `totals`.
  void parse(std::string_view block, const list_rules& rules, std::uint64_t line_number,
             std::uint64_t list, list_totals& totals) {
    edges_.clear();
    weights_.clear();
    while (!block.empty() && !totals.fault) {
      const std::string_view raw = take_line(block);
      const std::string_view line = trimmed(raw);
      ++line_number;
      std::optional<std::string> cause;
      if (raw.size() > limits::list_line) {
        cause = "this line is longer than the limit of " + limits::spelled(limits::list_line);
      } else if (!is_comment(line)) {
        cause = read_list(line, rules, list++, totals);
      }
      if (cause) totals.fault = {line_number, *std::move(cause)};
    }
  }

  void deliver(parsed_edges& edges) const { edges.add(edges_, weights_); }

 private:
  std::optional<std::string> read_list(std::string_view line, const list_rules& rules,
                                       std::uint64_t list, list_totals& totals) {
    const metis_header& header = rules.header;
    if (list >= header.vertices) {
      if (line.empty()) return std::nullopt;
      return "this list is one more than the " + std::to_string(header.vertices) +
             " vertices that the header declares; a blank line counts as a vertex";
    }
    for (std::uint64_t i = 0; i < header.vertex_values; ++i) {
      if (const std::string_view word = take_word(line); !is_number(word)) {
        return "expected the vertex's size or weight, but found " + cited(word);
      }
    }
    const auto from = static_cast<vertex>(list);
    for (std::string_view word; !(word = take_word(line)).empty();) {
      const std::uint64_t to = whole_number(word).value_or(0) - 1;
      if (to >= header.vertices) return why_no_vertex(word, header.vertices, "METIS");
      double weight = 0;
      if (header.edge_weights) {
        const std::string_view field = take_word(line);
        if (field.empty()) return "the neighbour " + cited(word) + " has no weight after it";
        if (auto cause = read_weight(field, rules, weight)) return cause;
      }
      ++totals.neighbours;
      totals.self_loops += from == to ? 1U : 0U;
      totals.balance +=
          imbalance(from, static_cast<vertex>(to), std::bit_cast<std::uint64_t>(weight));
      if (from > to && !rules.directed) continue;
      edges_.push_back({from, static_cast<vertex>(to)});
      if (rules.weighted) weights_.push_back(weight);
    }
    return std::nullopt;
  }

  /// Requires a word in a block, which may be read past its end.
  static std::optional<std::uint64_t> whole_number(std::string_view word) {
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it reads eight bytes regardless
    const number_pairs::digit_run digits(word.data());
    return digits.length() == word.size() ? digits.value() : to_integer(word);
  }

  static std::optional<std::string> read_weight(std::string_view field, const list_rules& rules,
                                                double& weight) {
    if (const auto whole = whole_number(field)) {
      if (rules.weighted) weight = static_cast<double>(*whole);
      return std::nullopt;
    }
    if (rules.weighted) return rules.weights.read_weight(field, weight);
    if (is_numeral(field)) return std::nullopt;
    return "the weight " + cited(field) + " is not a number";
  }

  std::vector<edge> edges_;
  std::vector<double> weights_;
};

list_totals read_lists(reading& in, const file_head::line& header, const list_rules& rules,
                       parsed_edges& edges) {
  text_blocks text(in.input(), header.stop, limits::list_line);
  scratch_pool<list_parser> pool;
  idle_watch idle;
  list_totals total;
  total.lines = header.number;

  while (text.next_wave()) {
    std::vector<list_totals> blocks(text.block_count());
    in.rt().for_each(blocks.size(),
                     [&](range one) {
                       pool.with([&](list_parser& parser) {
                         blocks[one.start()] = count_lists(text.block(one.start(), parser.text));
                       });
                     },
                     {.grain = 1});

    std::vector<std::pair<std::uint64_t, std::uint64_t>> starts;
    std::uint64_t bytes = 0;
    for (const list_totals& block : blocks) {
      starts.emplace_back(total.lines, total.lists);
      if (block.lists > 0 && total.lists < rules.header.vertices) idle.note_progress();
      total.lines += block.lines;
      total.lists += block.lists;
      bytes += block.bytes;
      // A list that is too long is refused as such.
      idle.note_text(std::min<std::uint64_t>(block.bytes, limits::line), total.lines);
    }
    in.check_size({rules.header.vertices, total.neighbours / 2}, starts.front().first);
    edges.reserve(bytes / 2 + 1, rules.weighted);

    text.for_each_block(in.rt(), [&](std::size_t index) {
      pool.with([&](list_parser& parser) {
        list_totals found;  // not in `blocks`, whose neighbours share cache lines
        parser.parse(text.block(index, parser.text), rules, starts[index].first,
                     starts[index].second, found);
        parser.deliver(edges);
        blocks[index] = std::move(found);
      });
    });
    for (const list_totals& block : blocks) {
      if (block.fault) throw load_error(block.fault->text, block.fault->line);
      total.neighbours += block.neighbours;
      total.self_loops += block.self_loops;
      total.balance += block.balance;
    }
  }
  text.check_end(total.lines);
  return total;
}

}  // namespace

csr_graph read_metis(reading& in) {
  const file_head::line& first = in.head().first_row();
  const auto header = metis_header::read(first.text);
  if (!header) {
    throw load_error(
        "expected the METIS header 'VERTICES EDGES [FMT [NCON]]', but found " + cited(first.text),
        first.number);
  }
  header->edge_weights ? in.found_weights() : in.found_no_weights();
  in.check_declared_size({header->vertices, header->edges}, first.number);

  const direction kind = in.options().direction.value_or(direction::undirected);
  const bool directed = kind == direction::directed;
  parsed_edges edges(in);
  const list_totals total = read_lists(
      in, first, {*header, weight_rules(in.options()), in.keeps_weights(), directed}, edges);

  const bool has_every_edge = header->is_met_by(total.neighbours, total.self_loops) ||
                              (directed && total.neighbours == header->edges);
  // Editors trim the blank lines that stand for the last vertices.
  if (total.lists < header->vertices && !has_every_edge) {
    throw cut_short("line " + std::to_string(first.number) + " declares " +
                        std::to_string(header->vertices) + " vertices, but the lists end after " +
                        std::to_string(total.lists),
                    total.lines);
  }
  if (total.balance != 0 && !directed) {
    throw load_error(
        "in METIS both ends of an edge list it, with the same weight, but here some do not; "
        "look for a blank line too many or too few, or pass --directed to read each listing as an "
        "arc",
        0);
  }
  if (!has_every_edge) {
    in.warn(
        {first.number, "the header declares " + std::to_string(header->edges) +
                           " edges, but the lists hold " +
                           std::to_string(directed ? total.neighbours
                                                   : (total.neighbours + total.self_loops) / 2)});
  }
  return std::move(edges).build_indexed(header->vertices, kind);
}

}  // namespace lockstep::graph::readers
