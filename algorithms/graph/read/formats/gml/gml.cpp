// GML is a list of keys and values, where a value is a number, a string or another list:
//
//   graph [ directed 1  node [ id 7 label "Ann" ]  edge [ source 7 target 7 weight 0.5 ] ]

#include "../../fields.hpp"
#include "../../limits.hpp"
#include "../formats.hpp"
#include "tokens.hpp"

namespace lockstep::graph::readers {
namespace {

class gml_reader {
 public:
  explicit gml_reader(reading& in) : in_(in), graph_(in), tokens_(in.input().stream(), graph_) {}

  csr_graph read() && {
    std::size_t graphs = 0;
    for_each_pair([&](std::string_view key, bool is_list) {
      if (!is_list) return;
      if (key == "graph" && ++graphs == 1) return read_graph();
      if (key == "graph" && graphs == 2)
        in_.warn({tokens_.line(), "only the first graph was read; the rest were skipped"});
      skip_list();
    });
    if (graphs == 0) throw load_error("the file has no 'graph [ ... ]'", 0);
    return std::move(graph_).build(direction_);
  }

 private:
  using token = gml_tokens::kind;

  [[noreturn]] void refuse(const std::string& cause) const {
    throw load_error(cause, tokens_.line());
  }

  /// Calls `visit(key, is_list)` to the end of the current list. It must read the value if that is
  /// a list, and otherwise finds it in `tokens_.text()`.
  template <class Visit>
  void for_each_pair(Visit visit) {
    const std::uint64_t opening_line = tokens_.line();
    const bool in_brackets = depth_++ > 0;
    if (depth_ > limits::nesting) {
      refuse("lists are nested past the limit of " + std::to_string(limits::nesting));
    }
    for (std::string key;;) {
      token next = tokens_.next();
      if (next == (in_brackets ? token::close : token::end)) break;
      if (next != token::end) {
        key = tokens_.text();
        if (next != token::word || is_number(key)) {
          refuse("expected a key, but found " + (next == token::open    ? "'['"
                                                 : next == token::close ? "']'"
                                                                        : cited(key)));
        }
        next = tokens_.next();
      }
      if (next == token::end && in_brackets) {
        throw cut_short(
            "the list that opens on line " + std::to_string(opening_line) + " has no ']'",
            tokens_.line());
      }
      if (next == token::close || next == token::end)
        refuse("the key " + cited(key) + " has no value");
      visit(std::string_view(key), next == token::open);
    }
    --depth_;
  }

  void skip_list() {
    for_each_pair([&](std::string_view, bool is_list) {
      if (is_list) skip_list();
    });
  }

  direction stated_direction() const {
    const std::string value = lower_case(tokens_.text());
    if (value == "1" || value == "true") return direction::directed;
    if (value == "0" || value == "false") return direction::undirected;
    refuse("'directed' should be 0 or 1, not " + cited(value));
  }

  /// With two, the pairs of one list have run into the next.
  void take_once(std::string_view key, std::string& value) const {
    if (!value.empty()) refuse("this list has " + cited(key) + " twice");
    value = tokens_.text();
  }

  void read_graph() {
    for_each_pair([&](std::string_view key, bool is_list) {
      if (is_list) return key == "node" ? read_node() : key == "edge" ? read_edge() : skip_list();
      if (key == "node" || key == "edge") refuse("a list in [ ] should follow " + cited(key));
      if (key == "directed") direction_ = stated_direction();
    });
  }

  /// Skips a list inside a node or an edge, unless it shows that a bracket is missing.
  void skip_attribute(std::string_view key) {
    if (key == "node" || key == "edge")
      refuse("this " + std::string(key) + " is inside another; a ']' is missing");
    skip_list();
  }

  void read_node() {
    const std::uint64_t line = tokens_.line();
    std::string id;
    std::string label;
    std::string name;
    for_each_pair([&](std::string_view key, bool is_list) {
      if (is_list) return skip_attribute(key);
      if (key == "id") take_once(key, id);
      if (key == "label") label = tokens_.text();
      if (key == "name") name = tokens_.text();
    });
    graph_.add_label(graph_.add_node(id, line), label.empty() ? name : label, line);
  }

  void read_edge() {
    attributed_graph::edge_record record;
    record.line = tokens_.line();
    for_each_pair([&](std::string_view key, bool is_list) {
      if (is_list) return skip_attribute(key);
      if (key == "source") return take_once(key, record.source);
      if (key == "target") return take_once(key, record.target);
      if (key == "directed") {
        record.kind = stated_direction();
      } else if (graph_.is_weight_attribute(key)) {
        record.weight = tokens_.text();
      }
    });
    graph_.add_edge(record);
  }

  reading& in_;
  attributed_graph graph_;
  gml_tokens tokens_;
  direction direction_ = direction::undirected;
  std::size_t depth_ = 0;
};

}  // namespace

csr_graph read_gml(reading& in) { return gml_reader(in).read(); }

}  // namespace lockstep::graph::readers
