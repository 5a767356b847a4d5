// <graphml>
//   <key id="d0" for="edge" attr.name="weight"> <default>1</default> </key>
//   <graph edgedefault="directed">
//     <node id="a"/>
//     <edge source="a" target="a"> <data key="d0">0.5</data> </edge>
//
// A node may hold a graph of its own, as yEd's groups do. All are read as one.

#include <algorithm>
#include <map>

#include "../../collect/attributed_graph.hpp"
#include "../../fields.hpp"
#include "../../limits.hpp"
#include "../formats.hpp"
#include "xml.hpp"

namespace lockstep::graph::readers {
namespace {

class graphml_reader final : xml_visitor {
 public:
  explicit graphml_reader(reading& in) : in_(in), graph_(in) {}

  csr_graph read() && {
    read_xml(in_.input(), *this);
    if (graphs_ == 0) throw load_error("the file has no <graph>", 0);
    return std::move(graph_).build(graph_direction_);
  }

 private:
  using attributes_by_key = std::map<std::string, std::string, std::less<>>;

  enum class part { root, key, graph, node, edge, node_data, value, ignored };

  /// What a <data> holds. The kinds of label go from the worst to the best.
  enum class meaning { nothing, name, drawn_label, label, weight };

  struct element {
    part is;
    direction edge_default = direction::directed;
    std::uint64_t line = 0;
    vertex node = 0;
    meaning best_label = meaning::nothing;
    meaning holds = meaning::nothing;
  };

  void open(const xml_tag& tag) override {
    if (open_.empty() && tag.name != "graphml") {
      throw load_error("this XML holds " + cited(tag.name) + " where GraphML has 'graphml'",
                       tag.line);
    }
    element inner = open_.empty() ? element{part::root} : open_.back();
    inner.line = tag.line;
    if (!open_.empty()) inner.is = enter(tag, inner);
    if (inner.is == part::value) value_.clear();
    open_.push_back(inner);
  }

  /// `inner` starts as a copy of the enclosing element.
  part enter(const xml_tag& tag, element& inner) {
    const part outer = inner.is;
    if (outer == part::root && tag.name == "key") return declare_key(tag);
    if (outer == part::key && tag.name == "default")
      return start_value(inner, meaning_for_edges(latest_key_));
    if (outer == part::node_data) {
      return tag.name == "NodeLabel" ? start_value(inner, meaning::drawn_label) : outer;
    }
    if (outer == part::value || outer == part::ignored || outer == part::key) return part::ignored;

    if (tag.name == "graph") return enter_graph(tag, inner);
    if (tag.name == "hyperedge")
      throw load_error("hyperedges are not read; save each as edges", tag.line);
    if (tag.name == "node" || tag.name == "edge") {
      if (outer != part::graph)
        throw load_error("this " + std::string(tag.name) + " is not directly inside a <graph>",
                         tag.line);
      return tag.name == "node" ? enter_node(tag, inner) : enter_edge(tag, inner);
    }
    if (tag.name != "data") return part::ignored;
    const std::string_view id = tag["key"].value_or("");
    if (outer == part::edge) return start_value(inner, meaning_for_edges(id));
    if (outer != part::node) return part::ignored;
    const meaning holds = meaning_for_nodes(id);
    return holds == meaning::nothing ? part::node_data : start_value(inner, holds);
  }

  static part start_value(element& inner, meaning holds) {
    inner.holds = holds;
    return holds == meaning::nothing ? part::ignored : part::value;
  }

  part declare_key(const xml_tag& tag) {
    const std::string_view domain = tag["for"].value_or("all");
    latest_key_ = tag["id"].value_or("");
    const std::string_view attribute = tag["attr.name"].value_or(latest_key_);
    key_bytes_ += latest_key_.size() + attribute.size() + sizeof(attributes_by_key::value_type);
    if (key_bytes_ > limits::head) {
      throw load_error("the keys take more than the limit of " + limits::spelled(limits::head),
                       tag.line);
    }
    if (domain == "node" || domain == "all") node_attributes_[latest_key_] = lower_case(attribute);
    if (domain != "edge" && domain != "all") return part::ignored;
    edge_attributes_[latest_key_] = attribute;
    // A default that was declared for a lesser candidate no longer applies.
    if (graph_.is_weight_attribute(attribute) && lower_case(attribute) != default_is_for_) {
      default_is_for_ = lower_case(attribute);
      default_weight_.clear();
    }
    return part::key;
  }

  /// A key that was not declared stands for the attribute of its own name.
  static std::string_view attribute_of(const attributes_by_key& attributes, std::string_view id) {
    const auto found = attributes.find(id);
    return found != attributes.end() ? found->second : id;
  }

  meaning meaning_for_nodes(std::string_view id) const {
    const std::string_view attribute = attribute_of(node_attributes_, id);
    return attribute == "label"  ? meaning::label
           : attribute == "name" ? meaning::name
                                 : meaning::nothing;
  }

  meaning meaning_for_edges(std::string_view id) {
    return graph_.is_weight_attribute(attribute_of(edge_attributes_, id)) ? meaning::weight
                                                                          : meaning::nothing;
  }

  part enter_graph(const xml_tag& tag, element& inner) {
    if (inner.is == part::root && ++graphs_ > 1) {
      if (graphs_ == 2)
        in_.warn({tag.line, "only the first graph was read; the rest were skipped"});
      return part::ignored;
    }
    inner.edge_default =
        stated_direction(tag, "edgedefault", "directed", "undirected").value_or(inner.edge_default);
    if (inner.is == part::root) graph_direction_ = inner.edge_default;
    return part::graph;
  }

  static std::optional<direction> stated_direction(const xml_tag& tag, std::string_view attribute,
                                                   std::string_view yes, std::string_view no) {
    const auto stated = tag[attribute];
    if (!stated) return std::nullopt;
    const std::string word = lower_case(trimmed(*stated));
    if (word == yes || word == "1") return direction::directed;
    if (word == no || word == "0") return direction::undirected;
    throw load_error(
        cited(attribute) + " should be " + cited(yes) + " or " + cited(no) + ", not " + cited(word),
        tag.line);
  }

  part enter_node(const xml_tag& tag, element& inner) {
    inner.node = graph_.add_node(tag["id"].value_or(""), tag.line);
    inner.best_label = meaning::nothing;
    return part::node;
  }

  part enter_edge(const xml_tag& tag, const element& inner) {
    edges_.push_back(
        {.source = std::string(tag["source"].value_or("")),
         .target = std::string(tag["target"].value_or("")),
         .kind = stated_direction(tag, "directed", "true", "false").value_or(inner.edge_default),
         .weight = default_weight_,
         .line = tag.line});
    return part::edge;
  }

  void text(std::string_view piece) override {
    if (open_.back().is != part::value || value_.append(piece).size() <= limits::line) return;
    throw load_error("this value is longer than the limit of " + limits::spelled(limits::line),
                     open_.back().line);
  }

  void close() override {
    const element closed = open_.back();
    open_.pop_back();
    if (closed.is == part::edge) {
      graph_.add_edge(edges_.back());
      edges_.pop_back();
    }
    if (closed.is != part::value) return;
    value_ = on_one_line(value_);
    if (value_.empty()) return;
    if (closed.holds == meaning::weight) {
      (open_.back().is == part::key ? default_weight_ : edges_.back().weight) = value_;
      return;
    }
    element& node = *std::ranges::find(open_.rbegin(), open_.rend(), part::node, &element::is);
    if (closed.holds <= node.best_label) return;
    node.best_label = closed.holds;
    graph_.add_label(node.node, value_, closed.line);
  }

  void progress(std::uint64_t bytes, std::uint64_t line) override { graph_.note_text(bytes, line); }

  reading& in_;
  attributed_graph graph_;
  std::size_t graphs_ = 0;
  direction graph_direction_ = direction::directed;

  attributes_by_key node_attributes_;
  attributes_by_key edge_attributes_;
  std::size_t key_bytes_ = 0;
  std::string latest_key_;
  std::string default_weight_;
  std::string default_is_for_;

  std::vector<element> open_;
  std::vector<attributed_graph::edge_record> edges_;  // those that are open
  std::string value_;
};

}  // namespace

csr_graph read_graphml(reading& in) { return graphml_reader(in).read(); }

}  // namespace lockstep::graph::readers
