// GML and GraphML, whose nodes and edges have attributes.

#include "cases.hpp"

using namespace lockstep;
using namespace lockstep::test;
using graph::format;

namespace {

std::string graphml(const std::string& keys, const std::string& body) {
  return "<graphml>" + keys + "<graph edgedefault='directed'>\n" + body + "</graph></graphml>\n";
}

constexpr const char* two_nodes = "<node id='a'/><node id='b'/>\n";

}  // namespace

TEST_CASE("GML is read whatever its layout") {
  check_every_way_of_saving(
      "Creator \"x [\"\ngraph\n[\n# c ]\nnode [ id 10 graphics [ id 3 ] ]\nedge [ source 10 target "
      "2 value 3 ]\nnode [ id 2 ]\n]\n",
      format::gml, "2-10:3");
  const std::string nodes = "node[id \"a\"]node[id \"b\"]";
  check_reads(
      {{"graph[" + nodes + "edge[source \"b\" target \"a\"] directed 1]", "b>a"},
       {"Creator \"x\" graph [ " + nodes + "edge [ source a target b value 1 weight 2.5 ] ]",
        "a-b:2.5"},
       {"graph [ " + nodes + "edge [ source a target b ] edge [ source b target b directed 1 ] ]",
        "a>b b>a b>b"},
       {"graph [ " + nodes + "\nedge [ source a target c ] ]", "a-c",
        "line 2: no node has the id 'c'"},
       {"graph [ " + nodes + "edge [ source a target b value \"kin\" ] ]", "a-b",
        "'kin' is not a number"},
       {"graph [ " + nodes + "\nedge [ source a target a ] edge [ source a target b weight 2 ] ]",
        "a-a:1 a-b:2", "line 2: this edge has no 'weight'"},
       {"graph [ " + nodes + "edge [ source a target b ] ]\ngraph [ ]", "a-b",
        "line 2: only the first graph"}},
      with_weights());

  const std::string roads = "graph [ " + nodes + "edge [ source a target b km 4 ] ]";
  check_reads({{roads, "a-b:4"}}, with_weights({.weight_column = "km"}));
  check_refuses({{roads, 0, "--weight-column to choose among 'km'"}}, needing_weights());
  check_refuses({{roads, 0, "no edge has the attribute 'min'"}},
                with_weights({.weight_column = "min"}));
}

TEST_CASE("GML's labels are decoded, and dropped if they only repeat the ids") {
  runtime rt({.workers = 1});
  CHECK(read_text(rt,
                  "graph [ node [ id 2 label \"A&amp;M &#233;&#x4e2d; R&D\n x\" ] node [ id 1 name "
                  "\"n\" ] node [ id 3 ] ]")
            .labels == "1=n;2=A&M \u00e9\u4e2d R&D x;");
  const reading plain = read_text(rt, "graph [ node [ id 2 label \"2\" ] ]");
  CHECK(plain.vertices == 1);
  CHECK(plain.labels.empty());
}

TEST_CASE("bad GML is refused with its line and the cause") {
  check_refuses({{"graph [\r\nnode [ id 1 ]\r\nnode [ id 1 ] ]", 3, "line 2 also has the id '1'"},
                 {"graph [\nnode [ label \"a\" ] ]", 2, "no id"},
                 {"graph [\redge [ source 1 ] ]", 2, "no target"},
                 {"graph [\nnode [ id 1\nnode [ id 2 ] ]", 3, "']' is missing"},
                 {"graph [\nnode [ id 1 ]\n", 2, "opens on line 1"},
                 {"graph [\nnode [ id ] ]", 2, "no value"},
                 {"graph [\nlabel \"a\n]\n", 2, "closing quote"},
                 {"graph [ ]\n]", 2, "expected a key"},
                 {"graph [ directed 2 ]", 1, "0 or 1"},
                 {"graph [\nedge [ source 1 target 1 weight -INF ] ]", 2, "not finite"}},
                with_weights());
}

TEST_CASE("GraphML is read with its keys, defaults and directions") {
  const std::string weight =
      "<key id='d0' for='edge' attr.name='Weight'><default>7</default></key>";
  check_every_way_of_saving(
      "<?xml version='1.0' encoding='UTF-8'?>\n" +
          graphml(weight, std::string(two_nodes) +
                              "<edge source='a' target='b'><data "
                              "key='d0'>\n0.5\n</data></edge>\n<edge source='b' target='a'/>\n"),
      format::graphml, "a>b:0.5 b>a:7");
  check_reads(
      {{graphml("", std::string(two_nodes) + "<edge source='b' target='a' directed='false'/>"),
        "a-b"},
       {graphml("",
                std::string(two_nodes) +
                    "<edge source='b' target='a' directed='false'/><edge source='a' target='a'/>"),
        "a>a a>b b>a"},
       {graphml(
            "<key id='v' attr.name='value'><default>9</default></key><key id='i' "
            "attr.name='weight'/><key id='f' attr.name='weight'/>",
            std::string(two_nodes) +
                "<edge source='a' target='a'><data key='i'>2</data><data key='v'>3</data></edge>"
                "<edge source='a' target='b'><data key='f'>.5</data></edge>\n<edge source='b' "
                "target='b'/>"),
        "a>a:2 a>b:0.5 b>b:1", "line 4"},
       {"<g:graphml xmlns:g='x'><g:graph edgedefault='undirected'><g:node id='b'><g:graph><g:node "
        "id='a'/></g:graph></g:node>"
        "<g:edge source='b' target='a'/></g:graph></g:graphml>",
        "a-b"},
       {"<?xml version='1.0' encoding='utf-16'?><!DOCTYPE graphml SYSTEM 'graphml.dtd'>" +
            graphml("", "<node id='&lt;'/><edge source='&lt;' target='&lt;'/>"),
        "<><"},
       {"<?xml version='1.0' encoding='windows-1252'?>" +
            graphml("", "<node id='\x80'/><edge source='\x80' target='\x80'/>"),
        "\u20ac>\u20ac"}},
      with_weights());
}

TEST_CASE("GraphML's labels come from Gephi's keys and yEd's drawings") {
  runtime rt({.workers = 1});
  const std::string text = graphml(
      "<key id='d1' for='node' attr.name='Label'/><key id='d2' for='node' "
      "yfiles.type='nodegraphics'/><key id='d3' for='node' attr.name='name'/>",
      "<node id='n0'><data key='d1'>Ann &amp; Bo</data><data key='d3'>worse</data></node>"
      "<node id='n1'><data "
      "key='d2'><y:ShapeNode><y:NodeLabel/><y:NodeLabel>Group\n1<y:LabelModel>x</y:LabelModel></"
      "y:NodeLabel></y:ShapeNode></data>"
      "<graph><node id='n1::n0'><data key='d3'><![CDATA[<c>]]></data></node></graph></node>");
  CHECK(read_text(rt, text).labels == "n0=Ann & Bo;n1=Group 1;n1::n0=<c>;");
}

TEST_CASE("bad GraphML is refused with its line and the cause") {
  check_refuses(
      {{"\n" + graphml("", "<node id='R&D'/>"), 3, "&amp;"},
       {graphml("", "<node id='a'>"), 2, "mismatched tag"},
       {"<graphml><graph>\n<node id='a'/><no", 2, "cut short"},
       {graphml("", "<node/>"), 2, "no id"},
       {graphml("", "<node id='a&#10;b'/>"), 2, "line break"},
       {graphml("", "<edge target='a'/>"), 2, "no source"},
       {graphml("", "<hyperedge/>"), 2, "hyperedges"},
       {graphml("", "<edge source='a' target='a' directed='yes'/>"), 2, "'true' or 'false'"},
       {graphml("", "<edge source='a' target='a'><data key='weight'>-1</data></edge>"), 2,
        "negative"},
       {"<graphml>\n<node id='a'/></graphml>", 2, "<graph>"},
       {"<graphml/>", 0, "no <graph>"}},
      with_weights());
}
