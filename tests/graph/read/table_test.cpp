// Edge lists as tables: headers, columns, quotes and weights.

#include "cases.hpp"

using namespace lockstep;
using namespace lockstep::test;

TEST_CASE("a table reads the same however it was saved") {
  check_every_way_of_saving("Source,Target,Weight\n\"a, b\",c,0.5\nc,d,2\n",
                            graph::format::edge_list, "a, b>c:0.5 c>d:2");
  std::vector<good_file> files;
  for (const char* text : {
           "1 2 0.5\n2 3 1200\n",
           "1 2 +5e-1 99\n2 3 1.2D3 98\n",
           "1;2;0,5\n2;3;1200\n",
           "1;2;0,500\n2;3;1.200,0\n",
           "1,2,\"0,5\"\n2,3,1200\n",
           "1,2,.5\n2,3,\"1,200.00\"\n",
           "sep=;\nfrom;to;weight\n1;2;0,5\n2;3;1200\n",
           "\"sep=:\"\n1:2:0.5\n2:3:1200\n",
           "1 2 {'a': 7, 'weight': 0.5}\n2 3 {'weight': np.float64(1200.0)}\n",
           "# FromNodeId\tToNodeId\tYear\tWeight\n1\t2\t1999\t0.5\n2\t3\t2000\t1200\n",
           "Edge Weight,id,to,from\n0.5,7,2,1\n1200,8,3,2\n",
           "source,target,year,cost\n1,2,1999,0.5\n2,3,2000,1200\n",
           ",source,target,weight\n0,1,2,0.5\n1,2,3,1200\n",
           "\tsource\ttarget\tweight\n0\t1\t2\t0.5\n1\t2\t3\t1200\n",
           "from\tto\tnote\tweight\tmore\n1\t2\t\t0.5\t9\n2\t3\tx y\t1200\t",
           ("from,to,\"a\nnote\",weight\n1,2,\"x\r\n8,9,\"\"y\"\"\",0.5\n# it's 5, \"\n"
            "2,3,5\" nail,1200\n"),
           "1 2 0.25\n2 3 1200\n1 2 0.25\n",
       }) {
    files.push_back({text, "1>2:0.5 2>3:1200"});
  }
  check_reads(files, needing_weights());
}

TEST_CASE("titles above a header are skipped aloud") {
  check_reads({
      {"Roads,,\n,,\nAs of May,,\nfrom,to,km\na,b,1\n", "a>b",
       "line 3: 'As of May,,' was skipped as a title"},
      {"Roads\nhere;there;km\na;b;1\nb;c;2\n", "a>b b>c", "line 1: 'Roads' was skipped as a title"},
      {"All roads\nhere\tthere\n1\t2\n", "1>2", "line 1: 'All roads' was skipped as a title"},
      {"All the roads\nu v\n1 2\n2 3\n", "1>2 2>3",
       "line 1: 'All the roads' was skipped as a title"},
  });
  check_reads({{"Friends\nwho,whom\na,b\n", "a>b", "skipped as a title"}}, {.header = true});
}

TEST_CASE("tables read as pandas, R and Markdown write them") {
  check_reads({
      {",employee,manager\n0,a,b\n1,b,c\n", "a>b b>c"},
      {",0,1\n0,7,8\n1,8,9\n", "7>8 8>9"},
      {"\"\",\"V1\",\"V2\"\n\"1\",\"a\",\"b\"\n\"2\",\"b\",\"c\"\n", "a>b b>c"},
      {"\"from\" \"to\"\n\"1\" 7 8\n\"2\" 8 9\n", "7>8 8>9"},
      {"\"V1\"\t\"V2\"\n\"1\"\t\"a\"\t\"b\"\n", "a>b"},
      {"| from | to |\n|---|:--:|\n| a | b |\n", "a>b"},
      {" who | whom \n-----+-----\n a | b\n b | c\n", "a>b b>c"},
      {"date,payee,payer\n2024-01-01,b,a\n", "a>b"},
  });
  check_reads({{"\"from\" \"to\" \"weight\"\n\"1\" \"a\" \"b\" 5\n", "a>b:5"}}, needing_weights());
  check_reads({{",from,to\n0,a,b\n", "a>b"}}, with_weights());
  check_refuses({{",b,1\n1,c,2\n", 1, "expected two"},
                 {",a,b,c\na,0,1,0\nb,1,0,1\nc,0,1,0\n", 1, "adjacency matrix"},
                 {",0,1,2\n0,0,1,0\n1,1,0,1\n2,0,1,0\n", 1, "adjacency matrix"},
                 {"(1, 2)\n(2, 3)\n", 1, "remove the brackets"}});
  check_reads({{"(a) b,c\n", "(a) b>c"}, {"\"(a\",b)\n", "(a>b)"}});
}

TEST_CASE("a table that may have been misread says so") {
  const std::string calls = "id,who,whom\n1,a,b\n2,b,c\n3,c,a\n";
  const std::string friends = "person,friend\na,b\nb,c\nc,d\n";
  check_reads({
      {calls, "1>a 2>b 3>c", "line 1: edges were read from 'id' to 'who'; pass --from-column"},
      {friends, "a>b b>c c>d person>friend", "line 1: 'person' and 'friend' were read as vertices"},
      {"a,b\nb,c\nc,d\nx,y\n", "a>b b>c c>d x>y"},
      {"from,to\na,b\n#\u65e5,b\n#c,d\n", "a>b", "line 3: '#\u65e5,b' was skipped as a comment"},
      {"from,to\na,b\n#c,d\n#e,f\n", "a>b", "2 such rows were skipped"},
  });
  check_reads({{calls, "a>b b>c c>a"}}, {.from_column = "who", .to_column = "whom"});
  check_reads({{friends, "a>b b>c c>d person>friend"}}, {.header = false});
}

TEST_CASE("what stands between two names can be passed over") {
  check_reads({{"a -> b\n", "a>b"}, {"a binds b\n", "a>b"}}, {.to_column = "3"});
  runtime rt({.workers = 1});
  const scratch_folder folder;
  const auto file = folder.write("net.sif", "a\tpp\tb\n");
  CHECK_THAT(read_path(rt, file, {}).refusal, says("--to-column 3"));
  CHECK(read_path(rt, file, {.to_column = "3"}).edges == "a>b");
}

TEST_CASE("columns are picked by name or by number") {
  const std::string table = "km,Home,min,Work\n1,a,2,b\n";
  check_reads({{table, "a>b:2"}, {"Trips\n" + table, "a>b:2", "title"}},
              with_weights({.from_column = "home", .to_column = "Work", .weight_column = "min"}));
  check_reads({{"7 a 2 b\n", "b>a:7"}, {"1 2 3 4\n", "4>2:1"}},
              with_weights({.from_column = "4", .to_column = "2", .weight_column = "1"}));
  check_reads({{"a b\n", "b>a"}}, {.from_column = "2"});
  check_reads({{"a b {'weight': 1, 'km': 2}\n", "a>b:2"}}, with_weights({.weight_column = "km"}));

  check_refuses({{"from,to,km\na,b,1\n", 0,
                  "no column 'miles'; give --weight-column one of 'from', 'to', 'km'"},
                 {"1 2 3\n", 0, "a number from 1 to 3"},
                 {matrix("real general", "1 1 0\n"), 0, "leave out --weight-column"}},
                with_weights({.weight_column = "miles"}));
  check_refuses({{"1 2\n", 0, "different"}}, {.from_column = "1", .to_column = "1"});
  check_refuses({{"1 2\n", 0, "an end"}}, {.weight_column = "2"});
}

TEST_CASE("Gephi's column of types gives the direction") {
  check_reads({
      {"Source,Target,Type\nb,a,Undirected\n", "a-b"},
      {"Source,Target,Type\nb,a,Directed\nb,c,Undirected\n", "b>a b>c",
       "line 3: this edge is marked"},
  });
}

TEST_CASE("a line break in a name becomes a space, and lines are still counted") {
  check_reads({{"\"New\r\nYork\",b\nb,New York\n", "New York>b b>New York",
                "line 1: a name with a line break"}});
  check_refuses({{"from,to,\"x\ny\"\na,b,\"1\r\n2\r3\"\nc,\n", 6, "expected two"},
                 {"a,b\n\"\n\",c\n", 2, "expected two"},
                 {"a,b\nc,\"d\ne,f\ng,\"h\n", 2, "quote"}});
}

TEST_CASE("what may not be weights is left out aloud, or refused if weights are needed") {
  const std::vector<good_file> files = {
      {"1 2 friend\n", "1>2", "column 3 holds text such as 'friend'"},
      {"1,2,2024-05-01\n", "1>2", "holds text"},
      {"1 2 1217567877\n", "1>2", "pass --weight-column 3"},
      {"from,to,km,min\n1,2,3,4\n", "1>2", "pass --weight-column to choose among 'km', 'min'"},
      {"from,to,timestamp\n1,2,3\n", "1>2", "--weight-column"},
      {matrix("complex general", "2 2 1\n1 2 3 4\n"), "1>2", "complex"},
      {matrix("real skew-symmetric", "2 2 1\n2 1 3\n"), "1-2", "opposite"},
  };
  check_reads(files, with_weights());
  for (const auto& [text, edges, warning] : files) {
    check_reads({{text, edges}});
    check_refuses({{text, 1, warning}}, needing_weights());
  }
  check_reads({{"1 2\n", "1>2"},
               {"from,to,km\n1,2,3\n", "1>2:3", "taken from 'km'"},
               {"1,2,3\n2,3,\n", "1>2:3 2>3:1", "line 2: '2,3,' has no weight"},
               {"1,2,3\n2,3,NA\n", "1>2:3 2>3:1", "line 2: '2,3,NA' has no weight"}},
              with_weights());
  check_refuses({{"1 2\n", 0, "has none"},
                 {matrix("pattern general", "1 1 0\n"), 0, "has none"},
                 {"1,2,3\n2,3,\n", 2, "no weight"},
                 {"1,2,3\n2,3,NA\n", 2, "no weight"}},
                needing_weights());
}

TEST_CASE("a weight that is unfit is refused with its line, but only if it is used") {
  check_refuses({{"1 2 1\n2 3 -1\n", 2, "'-1' is negative"},
                 {"1 2 1\n2 3 NaN\n", 2, "not finite"},
                 {"a b 1\nb c inf\n", 2, "not finite"},
                 {"1 2 1\n2 3 1e999\n", 2, "too large"},
                 {"1 2 1\n2 3 much\n", 2, "'much' is not a number"},
                 {"from,to,weight\n1,2,1\n2,3,1,5\n", 3, "double quotes"},
                 {matrix("integer general", "2 2 1\n1 2 -3\n"), 3, "negative"}},
                with_weights());
  check_reads({{"1 2 -1\n2 3 inf\n", "1>2 2>3"}});
  check_reads({{"1 2 -1\n2 3 inf\n", "1>2:-1 2>3:inf"}}, with_weights({.any_weights = true}));
  check_reads({{"1 2 -0\n2 3 5\n2 3 4\n", "1>2:0 2>3:4"}},
              with_weights({.duplicates = graph::merging::min}));
}

TEST_CASE("a mark that may divide thousands is never guessed against the evidence") {
  check_reads({{"1;2;1,234\n", "1>2:1.234"},
               {"1 2 1.234\n", "1>2:1.234"},
               {"1 2 1,234\n2 3 0,5\n", "1>2:1.234 2>3:0.5"}},
              with_weights());
  check_refuses({{"1,2,\"1,234\"\n", 1, "--decimal"}, {"1;2;0,5\n2;3;1.234\n", 2, "--decimal"}},
                with_weights());
  check_reads({{"1;2;1,234\n2;3;1.234\n", "1>2:1234 2>3:1.234"}},
              with_weights({.decimal_mark = '.'}));
  check_reads({{"1;2;1,234\n2;3;1.234\n", "1>2:1.234 2>3:1234"}},
              with_weights({.decimal_mark = ','}));
}

TEST_CASE("weights are reported even when they are ignored") {
  runtime rt({.workers = 1});
  for (const auto& [with, without] : std::vector<std::pair<std::string, std::string>>{
           {"1 2 3\n", "1 2 x\n"},
           {matrix("real general", "1 1 0\n"), matrix("pattern general", "1 1 0\n")},
           {"2 1 1\n2 5\n1 5\n", "2 1\n2\n1\n"},
           {"p edge 2 1\ne 1 2 3\n", "p edge 2 1\ne 1 2\n"},
           {"*Vertices 2\n*Arcs\n1 2 3\n", "*Vertices 2\n*Arcs\n1 2\n"},
           {"graph [ edge [ source 1 target 2 weight 3 ] ]", "graph [ ]"}}) {
    CAPTURE(with);
    CHECK(read_text(rt, with).facts.has_weights);
    CHECK(read_text(rt, with).edges.find(':') == std::string::npos);
    CHECK(!read_text(rt, without).facts.has_weights);
  }
}
