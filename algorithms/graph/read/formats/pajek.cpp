// *Vertices N [N1]       with N1, the first N1 vertices are the rows of any matrix
// 1 "label" ...
// *Arcs, *Edges          FROM TO [WEIGHT] ...
// *Arcslist, *Edgeslist  FROM TO TO ...
// *Matrix                a value for each pair, 0 where there is no arc

#include "../collect/listed_graph.hpp"
#include "../fields.hpp"
#include "../limits.hpp"
#include "formats.hpp"
#include "input/text/text_blocks.hpp"

namespace lockstep::graph::readers {
namespace {

class pajek_reader {
 public:
  explicit pajek_reader(reading& in) : in_(in), graph_(in) {}

  csr_graph read() && {
    text_blocks text(in_.input(), 0, limits::list_line);
    std::vector<char> buffer;
    while (section_ != section::rest && text.next_wave()) {
      for (std::size_t index : range(0, text.block_count())) {
        for (std::string_view block = text.block(index, buffer);
             !block.empty() && section_ != section::rest;) {
          read_line(take_line(block));
        }
      }
    }
    text.check_end(line_);
    if (!has_vertices_) throw load_error("the file has no line '*Vertices N'", 0);
    end_section();
    if (!graph_.saw_weights()) in_.found_no_weights();
    return std::move(graph_).build(described_.size(), direction::undirected,
                                   {vertex_names::first_number{1}});
  }

 private:
  enum class section { none, vertices, pairs, lists, matrix, rest };

  [[noreturn]] void refuse(const std::string& cause) const { throw load_error(cause, line_); }

  void read_line(std::string_view raw) {
    ++line_;
    if (raw.size() > limits::list_line) {
      refuse("this line is longer than the limit of " + limits::spelled(limits::list_line));
    }
    const std::string_view line = trimmed(raw);
    if (line.starts_with('*')) {
      begin_section(line);
    } else if (!line.empty() && !is_comment(line)) {
      if (section_ == section::none) refuse("expected '*Vertices N', but found " + cited(line));
      if (section_ == section::vertices) read_vertex(line);
      if (section_ == section::pairs || section_ == section::lists) read_edges(line);
      if (section_ == section::matrix) read_cells(line);
    }
    graph_.note_text(raw.size() + 1, line_);
  }

  void begin_section(std::string_view line) {
    end_section();
    const std::string_view heading = line;
    line.remove_prefix(1);
    take_while(line, is_blank);
    const std::string name = lower_case(take_while(line, [](char c) { return c >= 'A'; }));
    if (!has_vertices_) {
      if (name == "vertices") return read_size(line);
      if (name != "network") refuse("expected '*Vertices N', but found " + cited(heading));
      return;
    }
    kind_ = name.starts_with("edges") ? direction::undirected : direction::directed;
    if (name == "arcs" || name == "edges") {
      section_ = section::pairs;
    } else if (name == "arcslist" || name == "edgeslist") {
      section_ = section::lists;
    } else if (name == "matrix") {
      section_ = section::matrix;
      cell_ = 0;
      if (first_mode_ > 0) kind_ = direction::undirected;
    } else if (name == "network" || name == "partition" || name == "vector" ||
               name == "permutation" || name == "cluster" || name == "hierarchy") {
      section_ = section::rest;
      in_.warn({line_, "only the first network was read; from " + cited(heading) +
                           " on, the file was skipped"});
    } else {
      refuse("expected *Arcs, *Edges, *Arcslist, *Edgeslist or *Matrix, but found " +
             cited(heading));
    }
  }

  void end_section() const {
    if (section_ != section::matrix || cell_ == cell_count()) return;
    throw cut_short("the matrix ends after " + std::to_string(cell_) + " of its " +
                        std::to_string(cell_count()) + " values",
                    line_);
  }

  void read_size(std::string_view line) {
    const auto count = to_integer(take_word(line));
    if (!count) refuse("the number of vertices should follow '*Vertices'");
    in_.check_declared_size({.vertices = *count}, line_);
    first_mode_ = to_integer(take_word(line)).value_or(0);
    if (first_mode_ > *count) refuse("the first mode has more vertices than the whole network");
    described_.resize(*count);
    has_vertices_ = true;
    section_ = section::vertices;
  }

  vertex to_index(std::string_view word) const {
    const auto index = to_vertex(word, described_.size());
    if (!index) refuse(why_no_vertex(word, described_.size(), "Pajek"));
    return *index;
  }

  void read_vertex(std::string_view line) {
    const vertex v = to_index(take_word(line));
    if (described_[v]) {
      refuse("vertex " + std::to_string(v + 1) +
             " is listed twice; if edges start here, put *Arcs or *Edges before them");
    }
    described_[v] = true;
    graph_.count_vertex(0, line_);
    take_while(line, is_blank);
    const std::string_view label = line.starts_with('"') ? quoted_label(line) : take_word(line);
    if (label.size() > limits::line)
      refuse("this label is longer than the limit of " + limits::spelled(limits::line));
    graph_.add_label(v, label, line_);
  }

  /// Pajek has no way to escape a quote, so a label ends at one that ends a word.
  std::string_view quoted_label(std::string_view line) const {
    for (std::size_t at = 1; at < line.size(); ++at) {
      if (line[at] == '"' && (at + 1 == line.size() || is_blank(line[at + 1])))
        return line.substr(1, at - 1);
    }
    refuse("the label " + cited(line) + " does not end with a quote");
  }

  void read_edges(std::string_view line) {
    const std::string_view whole = line;
    std::string_view word = take_word(line);
    if (word.ends_with(':')) word = take_word(line);  // the number of a relation
    const vertex from = to_index(word);
    if (section_ == section::lists) {
      while (!(word = take_word(line)).empty())
        graph_.add_edge({from, to_index(word)}, kind_, {}, line_);
      return;
    }
    if (line.empty()) refuse("expected 'FROM TO [WEIGHT]', but found " + cited(whole));
    const vertex to = to_index(take_word(line));
    // In the weight's place may come the times of the edge, or how to draw it: "c Blue".
    word = take_word(line);
    const bool is_other =
        word.starts_with('[') || (!line.empty() && word.front() >= 'A' && !is_numeral(word));
    graph_.add_edge({from, to}, kind_, is_other ? "" : word, line_);
  }

  std::uint64_t column_count() const { return described_.size() - first_mode_; }
  std::uint64_t cell_count() const {
    return (first_mode_ > 0 ? first_mode_ : described_.size()) * column_count();
  }

  void read_cells(std::string_view line) {
    for (std::string_view word; !(word = take_word(line)).empty(); ++cell_) {
      if (cell_ == cell_count())
        refuse("the matrix has more than its " + std::to_string(cell_) + " values");
      if (word == "0") continue;
      if (!is_numeral(word)) refuse("the value " + cited(word) + " is not a number");
      const std::size_t nonzero = word.find_first_not_of("+-0.,");
      if (nonzero == std::string_view::npos || word[nonzero] == 'e' || word[nonzero] == 'E')
        continue;
      const edge ends = {static_cast<vertex>(cell_ / column_count()),
                         static_cast<vertex>(first_mode_ + cell_ % column_count())};
      graph_.add_edge(ends, kind_, word, line_);
    }
  }

  reading& in_;
  listed_graph graph_;
  std::uint64_t line_ = 0;
  section section_ = section::none;
  direction kind_ = direction::directed;
  bool has_vertices_ = false;
  std::vector<bool> described_;  // one for each vertex
  std::uint64_t first_mode_ = 0;
  std::uint64_t cell_ = 0;
};

}  // namespace

csr_graph read_pajek(reading& in) { return pajek_reader(in).read(); }

}  // namespace lockstep::graph::readers
