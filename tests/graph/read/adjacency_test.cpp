// METIS, DIMACS and Pajek, which count their vertices from 1.

#include "cases.hpp"

using namespace lockstep;
using namespace lockstep::test;
using graph::format;

TEST_CASE("METIS is read with every fmt code, and each edge weighs what one end says") {
  check_every_way_of_saving("% c\n4 2 1\n2 9\n1 9 4 7\n\n% c\n2 7\n", format::metis, "1-2:9 2-4:7");
  check_reads({{"3 2\n2\n1 3\n2\n", "1-2 2-3"},
               {"3 2 000\n2\n1 3\n2\n\n\n", "1-2 2-3"},
               {"3 2 10\n8 2\n8 1 3\n8 2\n", "1-2 2-3"},
               {"3 2 100\n8 2\n8 1 3\n8 2\n", "1-2 2-3"},
               {"3 2 011 2\n8 0 2 5\n8 0 1 5 3 6\n8 0 2 6\n", "1-2:5 2-3:6"},
               {"3 2 111\n8 0 2 .5\n8 0 1 .5 3 6\n8 0 2 6\n", "1-2:0.5 2-3:6"},
               {"5 2\n1 2\n1\n", "1-1 1-2"},
               {"3 9\n2\n1 3\n2\n", "1-2 2-3", "declares 9 edges, but the lists hold 2"}},
              with_weights());
  check_reads({{"3 2\n2\n3\n\n", "1>2 2>3"}}, {.direction = graph::direction::directed});

  runtime rt({.workers = 1});
  const reading result = read_text(rt, "5 1\n2\n1\n");
  CHECK(result.vertices == 5);
  CHECK(result.merged == 0);
}

TEST_CASE("a file that is both METIS and an edge list is settled by its name or an option") {
  const std::string triangle = "3 3\n2 3\n1 3\n1 2\n";
  check_refuses({{triangle, 1, "--format metis or --format edges"}});
  check_reads({{triangle, "1-2 1-3 2-3"}}, {.format = format::metis});
  check_reads({{"2 1\n2 2\n1 1\n", "1>1 2>1 2>2"}, {"3 1\n1 2\n2 3\n3 2\n", "1>2 2>3 3>1 3>2"}});

  runtime rt({.workers = 1});
  const scratch_folder folder;
  CHECK(read_path(rt, folder.write("t.GRAPH.gz", gzipped(triangle))).edges == "1-2 1-3 2-3");
  CHECK(read_path(rt, folder.write("e.graph", "0 1\n1 2\n")).edges == "0>1 1>2");
  CHECK(read_text(rt, triangle, {.format = format::edge_list}).edges == "1>2 1>3 2>3 3>3");
  CHECK_THAT(read_path(rt, folder.write("z.graph", "2 1\n1\n0\n")).refusal,
             says("line 3: index 0") && says("--format edges"));
}

TEST_CASE("bad METIS is refused with its line and the cause") {
  check_refuses({{"2 1 2\n", 1, "VERTICES EDGES"},
                 {"2 1\n3\n1\n", 2, "index 3 is out of range"},
                 {"2 1\n2\nx\n", 3, "'x' is not an index"},
                 {"2 1 1\n2 5\n1\n", 3, "no weight"},
                 {"2 1 1\n2 -5\n1 -5\n", 2, "negative"},
                 {"2 1 10\n1 2\n\n", 3, "size or weight"},
                 {"2 1\n\n2\n1\n", 4, "a blank line counts"},
                 {"3 2\n2\n1 3\n", 3, "cut short"},
                 {"3 1\n2\n3\n\n", 0, "--directed"},
                 {"2 1 1\n2 5\n1 6\n", 0, "same weight"}},
                with_weights({.format = format::metis}));
}

TEST_CASE("DIMACS has arcs for paths and flows, and edges for colouring") {
  check_every_way_of_saving("c roads\np sp 4 2\nc\na 1 2 5\na 3 1 7\n", format::dimacs,
                            "1>2:5 3>1:7");
  check_reads({{repeated("c\n", 300) + "p max 2 1\nn 1 s\nn 2 t\na 1 2 4\n", "1>2:4"},
               {"p edge 3 2\ne 2 1\ne  2\t3\n", "1-2 2-3"},
               {"p col 3 4\ne 2 1\ne 2 3\n", "1-2 2-3"},
               {"p edge 2 1\ne 2 1\ne 1 2\n", "1-2"},
               {"p edge 3 3\ne 2 1 8\n", "1-2:8", "may be cut short"},
               {"p tw 2 1\n2 1\n", "1-2"},
               {"c d\np q\n", "c>d p>q"}},
              with_weights());
  check_refuses({{"p sp 2 2\na 1 2 5\n", 2, "cut short"},
                 {"p sp 2 1\na 1 2 5\na 2 1 5\n", 3, "one more than the 1"},
                 {"p sp 2 1\na 0 1 5\n", 2, "DIMACS indices start at 1"},
                 {"p sp 2 2\na 1 2 5\ne 2 1 5\n", 3, "expected 'a FROM TO WEIGHT'"},
                 {"p sp 2 1\na 1 2 -5\n", 2, "negative"},
                 {"p cnf 2 1\n1 -2 0\n", 1, "'cnf'"}},
                with_weights());
  check_refuses({{"c x\na 1 2 3\n", 2, "p PROBLEM"}}, {.format = format::dimacs});
}

TEST_CASE("Pajek has pairs, lists and matrices, with or without direction") {
  check_every_way_of_saving(
      "% c\n*Network n\n*Vertices 3\n1 \"a b\" 0.1 0.2\n*Arcs\n*Edges\n2 1 0.5\n2 3\n",
      format::pajek, "1-2:0.5 2-3:1");
  check_reads({{"*vertices 3\n*arcs :1 \"likes\"\n1 2 c Blue\n2: 2 3 [1-4]\n", "1>2 2>3"},
               {"*Vertices 3\n*Arcslist\n1 2 3\n2\n", "1>2 1>3"},
               {"*Vertices 3\n*Edgeslist\n3 1 2\n", "1-3 2-3"},
               {"*Vertices 2\n*Matrix\n0.0 2\n0.5\n0\n", "1>2:2 2>1:0.5"},
               {"*Vertices 3 1\n*Matrix\n0 4\n", "1-3:4"},
               {"*Vertices 3\n*Edges\n2 3 5\n3 3 7\n*Arcs\n1 2\n", "1>2:1 2>3:5 3>2:5 3>3:7"},
               {"*Vertices 2\n*Arcs\n1 2\n*Partition p\n*Vertices 2\n1\n1\n", "1>2",
                "line 4: only the first network"}},
              with_weights());
  check_reads({{"*Vertices 3\n*Edges\n3 2 5\n*Arcs\n2 1 4\n", "1-2:4 2-3:5"}},
              with_weights({.direction = graph::direction::undirected}));

  runtime rt({.workers = 1});
  const reading result =
      read_text(rt, "*Vertices 5\n3 \"O\"Hare Intl\" 1 1\n1 \u00c5sa 0 0 box\n2\n");
  CHECK(result.labels == "1=\u00c5sa;3=O\"Hare Intl;");
  CHECK(result.vertices == 5);
}

TEST_CASE("bad Pajek is refused with its line and the cause") {
  check_refuses({{"*Vertices\n", 1, "number of vertices"},
                 {"*Network x\n*Arcs\n", 2, "*Vertices N"},
                 {"*Vertices 2\n0 a\n", 2, "Pajek indices start at 1"},
                 {"*Vertices 2\n1 \"a\n", 2, "quote"},
                 {"*Vertices 2\n1 a\n1 2\n", 3, "put *Arcs or *Edges"},
                 {"*Vertices 2\n*Arcs\n1 3\n", 3, "index 3"},
                 {"*Vertices 2\n*Arcs\n1\n", 3, "FROM TO"},
                 {"*Vertices 2\n*Arcs\n1 2 1\n2 1 -1\n", 4, "negative"},
                 {"*Vertices 2\n*Links\n", 2, "'*Links'"},
                 {"*Vertices 2\n*Matrix\n0 1\n1\n", 4, "3 of its 4"},
                 {"*Vertices 1\n*Matrix\n0 1\n", 3, "more than"}},
                with_weights());
}
