#include <string>
#include <vector>

#include "cases.hpp"

using namespace lockstep;
using namespace lockstep::test;
using namespace std::string_literals;

TEST_CASE("an edge list reads the same however it was saved") {
  std::vector<good_file> files;
  for (const std::string& text :
       std::vector<std::string>{"1 2\n2 30\n",
                                "1 2\n2 30",
                                "1 2\r\n2 30\r\n",
                                "1 2\r2 30\r",
                                "1 2\r2 30\n",
                                "\ufeff1 2\n2 30\n",
                                "\n\n 1   2 \n\t\n2\t30\t\n\n",
                                "1 2\n2 30\n\x1a",
                                "1,2\n,\n2,30\n",
                                "1, 2\n2, 30\n",
                                "1;2;0,5\n2;30;1,5\n",
                                "1|2\n2|30\n",
                                "1 2 0,5\n2 30 1,5\n",
                                "1 2\t.5\t99\n2 30\t-2e3\t98\n",
                                "\"1\",\"2\"\n\"2\",\"30\"\n",
                                "# a\n% b\n1 2 # c\n# d\n2 30\n",
                                "1 2 {}\n2 30 {'a': 1, 'b': 2}\n",
                                "source target\n1 2\n2 30\n",
                                "FromNodeId,ToNodeId\n1,2\nFromNodeId,ToNodeId\n2,30\n",
                                "id,Target,Source\n8,2,1\n9,30,2\n",
                                "2 30\n1 2\n2 30\n",
                                "\377\3761\0 \0002\0\r\0\n\0002\0 \0003\0000\0"s,
                                "\0001\0 \0002\0\n\0002\0 \0003\0000"s}) {
    files.push_back({text, "1>2 2>30"});
  }
  check_reads(files);
}

TEST_CASE("names are kept as the file has them, in natural order") {
  check_reads({
      {"007 7\n7 0\n", "7>0 007>7"},
      {"10 9\n9 4000000000\n", "9>4000000000 10>9"},
      {"4294967296 4294967295\n123456789 12345678\n", "123456789>12345678 4294967296>4294967295"},
      {"9007199254740993 9007199254740992\n18446744073709551617 1\n",
       "9007199254740993>9007199254740992 18446744073709551617>1"},
      {"v10 C#\nv2 #tag\npage#top v2\n", "page#top>v2 v2>#tag v10>C#"},
      {"New York\tSan Jose\nSmith, J\t1 2\n", "New York>San Jose Smith, J>1 2"},
      {"From,To\n\"Smith, \"\"J\"\"\", Ann Lee\n", "Smith, \"J\">Ann Lee"},
      {"longstemb x\nlongstema10 x\nlongstema9 x\nlongstem5 x\n",
       "longstem5>x longstema9>x longstema10>x longstemb>x"},
      {"\"a b\" c\n", "a b>c"},
      {"\xff\xfe\xe9\0 \0\x3d\xd8\x00\xde"s, "\u00e9>\U0001f600"},
      {"caf\xe9 b\n", "caf\xe9>b"},
      {"source target\nsource a\n", "source>a source>target"},
  });
}

TEST_CASE("the direction is the file's, unless the options give one") {
  check_reads({
      {"# Undirected graph: roads\n2 1\n1 2\n", "1-2"},
      {"# Directed graph (made from an undirected one)\n2 1\n", "2>1"},
      {"% sym unweighted\n% 1 2 2\n2 1\n", "1-2"},
      {"% asym posweighted\n2 1  0.5\n", "2>1"},
      {"% bip unweighted\n1 1\n2 1\n", "left:1-right:1 left:2-right:1"},
      {matrix("pattern general", "2 2 1\n2 1\n"), "2>1"},
      {matrix("real skew-symmetric", "% note\n\n2 2 1\n 02 1 -.5\n"), "1-2"},
      {"%MatrixMarket MATRIX Coordinate complex Hermitian\r\n2 2 1\r\n2 1 nan 0\r\n", "1-2"},
  });
  check_reads({{"2 1\n", "1-2"}}, {.direction = graph::direction::undirected});
  check_reads({{"% sym\n2 1\n", "2>1"},
               {matrix("pattern symmetric", "2 2 1\n2 1\n"), "2>1", "lists each pair once"}},
              {.direction = graph::direction::directed});
}

TEST_CASE("options settle the header and the separator") {
  check_reads({{"person friend\na b\n", "a>b"}}, {.header = true});
  check_reads({{"from to\na b\n", "a>b from>to"}}, {.header = false});
  check_reads({{"0,0 0,1\n", "0,0>0,1"}}, {.separator = ' '});
}

TEST_CASE("a matrix has every declared vertex, and an edge list those that appear") {
  runtime rt({.workers = 2});
  CHECK(read_text(rt, matrix("pattern general", "9 9 1\n5 7\n")).vertices == 9);
  CHECK(read_text(rt, matrix("pattern general", "9 9 0\n")).vertices == 9);
  CHECK(read_text(rt, "5 7\n").vertices == 2);
}

TEST_CASE("a doubtful reading comes with a warning") {
  check_reads({
      {"u v\n1 2\n", "1>2", "line 1: 'u v' was skipped as a header"},
      {"u v w\na b 1\n", "a>b", "--no-header"},
      {"My graph\n\nfrom,to\na,b\n", "a>b", "line 1: 'My graph' was skipped as a title"},
      {"1 2\n2 3 0.5\n", "1>2 2>3", "line 2: '2 3 0.5' has 3 columns"},
      {"1 2\n2 3x\n3 1\n", "1>2 2>3x 3>1", "line 2: '3x' was taken as a vertex"},
      {"a b\n#c d\n", "a>b", "line 2: '#c d' was skipped as a comment"},
      {"1.0 2.0\n", "1.0>2.0", "1.0 and 1 are different"},
      {"node1 node2\na b\n", "a>b", "skipped as a header"},
      {"node1 node2\nnode3 node4\n", "node1>node2 node3>node4"},
      {"a\tb\nNew York\n", "New>York a>b", "line 2: this row has no tab"},
      {"New York Boston\n", "New>York", "put tabs between them"},
      {"5 4\n1 2\n2 3\n3 4\n4 5\n", "1>2 2>3 3>4 4>5 5>4", "may count the vertices"},
      {"# Nodes: 3 Edges: 4\n1 2\n2 3\n", "1>2 2>3", "line 1 declares 4 edges"},
      {"% sym\n% 3 3 3\n1 2\n2 3\n", "1-2 2-3", "may be cut short"},
      {"# Undirected graph\n# Nodes: 3 Edges: 4\n1 2\n2 3\n", "1-2 2-3"},
      {"# Undirected graph\n# Nodes: 2 Edges: 1\n1 2\n2 1\n", "1-2"},
  });
}

TEST_CASE("a bad edge list is refused with its line and the cause") {
  check_refuses({
      {"", 0, "empty"},
      {"# nothing\n\n", 0, "no data"},
      {"source target\n", 1, "no edges"},
      {"# a\n1 2\n\n3\n4\n", 4, "expected two vertex names"},
      {"1,2\r3,4\r5,\r", 3, "separated by ','"},
      {"1 2\n3", 2, "cut short"},
      {"1 2 0.5\n3 4", 2, "cut short"},
      {"# Nodes: 4 Edges: 3\n1 2\n3 4", 3, "line 1 declares 3 edges"},
      {"1 2\n3 4\0\0\0\n"s, 2, "binary"},
      {"\177ELF\2\1\1\0\0"s, 1, "binary"},
      {"a,b\n\"c,d\n", 2, "quote"},
      {"a b\nNew York c\n", 2, "double quotes"},
      {"a,b\nSmith, J,c\n", 2, "double quotes"},
      {"1\u00a02\n3 4\n", 1, "1<no-break space>2"},
      {"0: 1 2\n1: 2 0\n", 1, "adjacency list"},
      {"a -> b\n", 1, "remove the '->'"},
      {"0 1\n1 2 3 4 5\n", 2, "adjacency list"},
      {"1 2\n3 " + std::string(3 << 20, 'x'), 2, "1 MiB"},
      {gzipped("1 2\n3 " + std::string(9 << 20, 'x')), 2, "1 MiB"},
      {"\377\3761\0 \0002\0\n\0003"s, 2, "UTF-16"},
  });
}

TEST_CASE("a bad Matrix Market file is refused with its line and the cause") {
  check_refuses({
      {matrix("pattern general", "3 3 2\n1 2\n0 1\n"), 4, "index 0 is out of range"},
      {matrix("pattern general", "3 3 2\n1 4\n0 1\n"), 3, "index 4 is out of range"},
      {matrix("pattern general", "3 3 1\n1 x\n"), 3, "'x' is not an index"},
      {matrix("pattern general", "3 3 3\n1 2\n2 3\n"), 4, "declares 3 entries"},
      {matrix("pattern general", "3 3 1\n1 2\n\n2 3\n9 9\n"), 5, "one more than the 1"},
      {matrix("real general", "3 3 2\n1 2\n2 3 1\n"), 3, "a value"},
      {matrix("real general", "3 3 1\n1 2 1e"), 3, "not a number"},
      {matrix("pattern general", "% only\n"), 2, "cut short"},
      {matrix("pattern general", "3 3\n"), 2, "ROWS COLUMNS ENTRIES"},
      {matrix("pattern general", "3 4 1\n1 2\n"), 2, "square"},
      {matrix("pattern general", "9000000000 9000000000 1\n1 2\n"), 2, "too large"},
      {matrix("pattern general", "3 3 9000000000000000\n1 2\n"), 2, "too large"},
      {matrix("pattern diagonal", "1 1 0\n"), 1, "symmetry"},
      {matrix("text general", "1 1 0\n"), 1, "field"},
      {"%%MatrixMarket matrix array real general\n1 1\n1\n", 1, "dense"},
  });
}

TEST_CASE("other formats are named, not misread") {
  check_refuses({
      {"<?xml version=\"1.0\"?>\n<gexf></gexf>\n", 1, "XML other than GraphML"},
      {"digraph g {\na -> b\n}\n", 1, "DOT"},
      {"{\"nodes\": [], \"links\": []}\n", 1, "JSON"},
      {"<!DOCTYPE html>\n", 1, "web page"},
      {"0 1 0 0\n1 0 1 0\n0 1 0 1\n0 0 1 0\n", 1, "dense"},
      {"PK\3\4 zip", 0, "zip"},
      {gzipped(std::string(257, 'x') + "ustar\0"s), 0, "tar"},
  });
}

TEST_CASE("gzip may have many members, and damage to it is named") {
  const std::string packed = gzipped("1 2\n2 3\n");
  check_reads({{gzipped("1 2\n2") + gzipped("") + gzipped(" 3\n") + "\0\0"s, "1>2 2>3"}});
  std::string wrong_checksum = packed;
  wrong_checksum[packed.size() - 6] ^= 1;
  check_refuses({{wrong_checksum, 3, "corrupt"}, {packed + "junk", 3, "corrupt"}});

  runtime rt({.workers = 2});
  for (std::size_t length = 2; length < packed.size(); ++length) {
    CHECK_THAT(read_text(rt, packed.substr(0, length)).refusal, says("gzip data is truncated"));
  }
}

TEST_CASE("Graphalytics' files are read together, given either") {
  runtime rt({.workers = 2});
  const scratch_folder folder;
  const auto edges = folder.write("g.1.e", "1 2 0.5\n");
  CHECK(read_path(rt, edges).facts.format == graph::format::edge_list);
  CHECK_THAT(read_path(rt, edges, {.format = graph::format::graphalytics}).refusal, says("X.v"));

  const auto vertices = folder.write("g.1.v.gz", gzipped("1\n2\n\n9000000000"));
  for (const auto& given : {edges, vertices}) {
    const reading result = read_path(rt, given, with_weights());
    CHECK(result.edges == "1>2:0.5");
    CHECK(result.vertices == 3);
    CHECK(result.merged == 0);
    CHECK(result.warnings.empty());
  }
  folder.write("g.1.properties", "# graph.g.directed = true\ngraph.g.directed = false\n");
  CHECK(read_path(rt, edges).edges == "1-2");
  CHECK(read_path(rt, edges, {.direction = graph::direction::directed}).edges == "1>2");

  folder.write("g.1.v", "1\n");
  CHECK_THAT(read_path(rt, edges).warnings, says("vertices that g.1.v lacks"));
  folder.write("g.1.e", "");
  CHECK(read_path(rt, edges).vertices == 1);
  folder.write("g.1.v", "1\n\"2\n");
  CHECK_THAT(read_path(rt, edges).refusal, says("g.1.v, line 2"));
}

TEST_CASE("a missing file and a folder are refused") {
  runtime rt({.workers = 1});
  const scratch_folder folder;
  CHECK_THAT(read_path(rt, folder.path() / "absent").refusal, says("absent: cannot open it"));
  CHECK_THAT(read_path(rt, folder.path()).refusal, says("folder"));
}
