// The graph subcommands other than pagerank.

#include <array>
#include <string>

#include <nlohmann/json.hpp>

#include "shell.hpp"
#include "support/catch.hpp"

namespace lockstep::test {
namespace {

constexpr std::array every_algorithm{
    "pagerank --weighted", "bfs --source 1", "sssp --source 1", "wcc", "cdlp", "lcc",
    "louvain --weighted",  "leiden"};

/// Two triangles with a bridge from c to d, and a pair apart. The edge from a to c is repeated.
class two_triangles : public shell {
 public:
  two_triangles() {
    write("g.txt", "a b 1\nb c 1\na c 5\na c 4\nc d 0.5\nd e 1\ne f 1\nd f 1\nx y 1\n");
  }
  result graph(const std::string& arguments) const { return run("lockstep graph " + arguments); }
  std::string values(const std::string& arguments) const {
    return graph(arguments + " --output -").out;
  }
  nlohmann::json report(const std::string& arguments) const {
    const auto [status, out, err] = graph(arguments + " --json");
    INFO(arguments << ": " << err);
    REQUIRE(status == 0);
    return nlohmann::json::parse(out);
  }
};

TEST_CASE_METHOD(two_triangles, "distances are written as Graphalytics writes them") {
  CHECK_THAT(values("bfs g.txt --source b"),
             says("a\t9223372036854775807\nb\t0\nc\t1\nd\t2\ne\t3\nf\t3\n"));
  CHECK(values("sssp g.txt --source a") ==
        "a\t0\nb\t1\nc\t2\nd\t2.5\ne\t3.5\nf\t3.5\nx\tInfinity\ny\tInfinity\n");
  const auto found = report("sssp g.txt --source f --undirected --top 1");
  CHECK(found["reached"] == 6);
  CHECK(found["top"] == nlohmann::json::parse(R"([{"vertex": "a", "value": 3.5}])"));
  CHECK_THAT(graph("bfs g.txt --source f").out, says("--undirected follows edges both ways"));
}

TEST_CASE_METHOD(two_triangles, "a source is a name or a label that only one vertex has") {
  write("g.net", "*Vertices 3\n1 \"Ann\"\n2 \"Bo\"\n3 \"Bo\"\n*Arcs\n1 2\n");
  CHECK(report("bfs g.net --source Ann")["source"] == "1");
  CHECK_THAT(graph("bfs g.net --source 1").out, says("2 (Bo)"));
  CHECK_THAT(values("bfs g.net --source 1 --labels"), says("2\t1\tBo\n"));
  CHECK_THAT(graph("bfs g.net --source Bo").err, says("vertices 2 and 3 both have the label"));
  CHECK_THAT(graph("bfs g.txt --source A").err, says("no vertex named 'A'") && says("'a' to 'y'"));
  CHECK(graph("bfs g.txt").status == 2);
  CHECK(report("pagerank --source x --source y g.txt")["top"][0]["vertex"] == "y");
}

TEST_CASE_METHOD(two_triangles, "groups are named after their first vertex") {
  CHECK(values("wcc g.txt") == "a\ta\nb\ta\nc\ta\nd\ta\ne\ta\nf\ta\nx\tx\ny\tx\n");
  CHECK(report("wcc g.txt")["components"] == 2);
  CHECK(report("wcc g.txt")["top"][0]["value"] == 6);
  CHECK(report("cdlp g.txt --iterations 0")["communities"] == 8);
  for (const std::string method : {"louvain", "leiden"}) {
    CHECK(values(method + " g.txt") == "a\ta\nb\ta\nc\ta\nd\td\ne\td\nf\td\nx\tx\ny\tx\n");
    CHECK(report(method + " g.txt")["modularity"].get<double>() == Approx(7.0 / 8 - 102.0 / 256));
    CHECK(report(method + " g.txt --resolution 0.01")["communities"] == 2);
  }
}

TEST_CASE_METHOD(two_triangles, "triangles are counted") {
  CHECK(report("triangles g.txt")["triangles"] == 2);
  CHECK_THAT(values("lcc g.txt --undirected"), says("b\t1\nc\t0.333"));
}

TEST_CASE_METHOD(two_triangles, "weights are used when asked for, and bad ones refused by line") {
  CHECK_THAT(graph("louvain g.txt").out, says("--weighted uses them"));
  CHECK(values("pagerank g.txt --weighted") != values("pagerank g.txt"));
  CHECK(values("pagerank g.txt --weighted") !=
        values("pagerank g.txt --weighted --duplicates min"));
  CHECK_THAT(graph("wcc g.txt --weighted").err, says("no effect"));

  write("plain.txt", "1 2\n2 3\n");
  CHECK_THAT(graph("sssp plain.txt --source 1").out, says("each edge has length 1"));
  CHECK(graph("sssp plain.txt --source 1 --weighted").status == 1);

  write("bad.txt", "1 2 1\n2 3 -1\n");
  for (const std::string command :
       {"sssp --source 1", "pagerank --weighted", "leiden --weighted"}) {
    CHECK_THAT(graph(command + " bad.txt").err, says("bad.txt, line 2: "));
  }
  CHECK(report("bfs bad.txt --source 1")["reached"] == 3);
  CHECK(report("info bad.txt")["weights"]["min"] == -1);
}

TEST_CASE_METHOD(two_triangles, "info describes the file") {
  const auto found = report("info g.txt");
  CHECK(found["format"] == "edges");
  CHECK(found["merged_duplicates"] == 1);
  CHECK(found["weights"]["max"] == 9);
  CHECK(found["degrees"] ==
        nlohmann::json::parse(R"({"min": 1, "median": 2, "mean": 2, "max": 3})"));
  CHECK(found["components"] == 2);
  CHECK(found["largest_component"] == 6);
  CHECK(found["top"][0]["vertex"] == "c");
}

TEST_CASE_METHOD(two_triangles, "CSV claims to be UTF-8 only if its names are") {
  write("latin.csv", "from;to\nK\xf6ln;Caf\xe9\n");
  CHECK(values("lcc latin.csv --output-format csv") == "vertex,lcc\nCaf\xe9,0\nK\xf6ln,0\n");
  CHECK(values("lcc g.txt --output-format csv").starts_with("vertex,"));
}

TEST_CASE_METHOD(two_triangles, "a spreadsheet with decimal commas and an empty cell goes round") {
  write("roads.csv", "from;to;weight\nSt. Gall;\"a;b\";1,5\n\"a;b\";c;\n");
  const std::string paths = "sssp roads.csv --source 'St. Gall' --weighted ";
  CHECK_THAT(graph(paths).err, says("line 3") && says("--missing-weight"));
  CHECK(values(paths + "--missing-weight 0.25 --output-format csv-semicolon") ==
        "vertex;distance\nSt. Gall;0\n\"a;b\";1,5\nc;1,75\n");
  CHECK(graph(paths + "--missing-weight -1").status == 2);
}

TEST_CASE_METHOD(two_triangles, "the missing weight serves the formats that are not tables too") {
  write("g.gml",
        "graph [ node [ id 1 ] node [ id 2 ] node [ id 3 ] node [ id 4 ] edge [ source 1 target 2 ]"
        " edge [ source 2 target 3 weight 2 ] edge [ source 3 target 4 ] ]");
  write("g.net", "*Vertices 4\n*Arcs\n1 2\n2 3 2\n3 4\n");
  const std::string paths =
      "sssp --source 1 --missing-weight 10 " + std::string(GENERATE("g.gml", "g.net"));
  CHECK(values(paths) == "1\t0\n2\t10\n3\t12\n4\t22\n");
  CHECK_THAT(graph(paths).err, !says("weight 1"));
}

TEST_CASE_METHOD(two_triangles, "a mistyped command or flag gets a suggestion") {
  CHECK_THAT(graph("lieden g.txt").err, says("no command 'lieden'; did you mean leiden?"));
  CHECK_THAT(graph("communities g.txt").err, says("choose from info, pagerank"));
  CHECK_THAT(graph("leiden g.txt --wieghted").err, says("did you mean --weighted?"));
  CHECK_THAT(graph("leiden g.txt more.txt").err, says("'more.txt' was not expected"));
}

TEST_CASE_METHOD(two_triangles, "names stay text in CSV, and in one field of TSV") {
  write("names.csv",
        "source,target\n12,007\n=1+1,SEPT2\n\"a,\"\"b\"\"\",Zoë\n\"two\tparts\",-3\n"
        "9007199254740993,Mary\n");
  REQUIRE(graph("lcc names.csv --output r.CSV").status == 0);
  const std::string table = read("r.CSV");
  CHECK(table.starts_with("\xef\xbb\xbfvertex,lcc\n"));
  for (const std::string cell : {"12", "\"'007\"", "\"'=1+1\"", "\"'SEPT2\"", R"("a,""b""")", "Zoë",
                                 "\"'-3\"", "\"'9007199254740993\"", "Mary"}) {
    CHECK_THAT(table, says("\n" + cell + ",0\n"));
  }
  CHECK_THAT(values("wcc names.csv --output-format csv"), says("\n\"'SEPT2\",\"'=1+1\"\n"));
  CHECK_THAT(values("lcc names.csv"), says("\n=1+1\t0\n") && says("\n\"two\tparts\"\t0\n"));
}

TEST_CASE_METHOD(two_triangles, "every answer is the same from any file and on any workers") {
  const std::string recipe = "kron:11 --seed 3 --weighted ";
  for (const std::string file : {"k.mtx", "k.lsg", "k.txt", "k.csv"}) {
    REQUIRE(graph(("generate " + recipe).append(file)).status == 0);
  }
  // An edge list leaves out the vertices that have no edge.
  const auto edges = report("info --generate " + recipe)["edges"];
  for (const std::string file : {"k.mtx", "k.lsg", "k.txt", "k.csv --undirected"}) {
    CHECK(report("info " + file)["edges"] == edges);
  }
  REQUIRE(run("cat k.mtx | lockstep graph convert - --output copy.lsg").status == 0);

  for (const std::string algorithm : every_algorithm) {
    CAPTURE(algorithm);
    const std::string expected = values(algorithm + " k.mtx --workers 1");
    REQUIRE(!expected.empty());
    CHECK((values(algorithm + " k.mtx --workers 3") == expected));
    CHECK((values(algorithm + " copy.lsg --workers 8") == expected));
  }
}

TEST_CASE_METHOD(two_triangles, "convert takes a recipe in place of its input") {
  REQUIRE(graph("convert --generate grid:3 grid.lsg").status == 0);
  CHECK(report("info grid.lsg")["edges"] == 12);
  CHECK(graph("convert --generate grid:3 g.txt both.lsg").status == 2);
  CHECK(graph("convert --generate grid:3 g.txt").status == 2);
}

TEST_CASE_METHOD(two_triangles, "a converted file serves sums and shortest paths alike") {
  REQUIRE(graph("convert g.txt g.lsg").status == 0);
  for (const std::string job : {"sssp --source c --undirected ", "pagerank --weighted "}) {
    CHECK(values(job + "g.lsg") == values(job + "g.txt"));
  }
  CHECK(run("gzip < g.lsg | lockstep graph triangles -").status == 0);
  CHECK_THAT(run("head -c 200 g.lsg > cut.lsg; lockstep graph wcc cut.lsg").err,
             says("cut.lsg: ") && says("cut short"));
}

TEST_CASE_METHOD(two_triangles, "a graph without vertices or edges is no error") {
  for (const std::string size : {"0 0 0\n", "1 1 0\n"}) {
    write("empty.mtx", "%%MatrixMarket matrix coordinate pattern general\n" + size);
    for (const std::string command : {"info", "wcc", "cdlp", "lcc", "triangles", "leiden"}) {
      CHECK(report(command + " empty.mtx")["edges"] == 0);
    }
  }
}

TEST_CASE_METHOD(two_triangles, "files are not written under misleading names") {
  for (const char* line : {"convert g.txt", "convert g.txt g.csv", "convert g.txt g.txt",
                           "generate", "generate kron:4 k.txt.gz", "generate kron:4 --json"}) {
    CAPTURE(line);
    CHECK(graph(line).status == 2);
  }
  CHECK(run("ls").out == "g.txt\n");
  CHECK(graph("generate grid:2").out == "# Undirected graph\n1 0\n2 0\n3 1\n3 2\n");
  CHECK_THAT(run("lockstep wcc g.txt").err, says("'lockstep graph wcc'"));
}

TEST_CASE_METHOD(two_triangles, "the iterative subcommands take checkpoints and resume") {
  for (const std::string name : {"pagerank", "cdlp", "louvain", "leiden"}) {
    const std::string job = name + " --generate grid:20 ";
    const std::string kept = (job + "--checkpoint-every 2 --checkpoint ").append(name);
    const std::string expected = values(job);
    CHECK(values(kept + " --resume") == expected);
    CHECK(graph(kept).status == 1);
    const auto resumed = graph(kept + " --resume --workers 3 --output -");
    CHECK(resumed.out == expected);
    CHECK_THAT(resumed.err, says("resum"));
  }
}

TEST_CASE_METHOD(two_triangles, "no output replaces an input or takes a misleading name") {
  write("x.e", "1 2 -1\n");
  write("x.v", "1\n2\n");
  CHECK_THAT(graph("wcc x.e --output x.v").err, says("which it would replace"));
  CHECK_THAT(graph("wcc - --output g.txt <g.txt").err, says("which it would replace"));
  CHECK_THAT(graph("wcc g.txt --output r.xlsx").err, says("end the name in .tsv or .csv"));
  CHECK_THAT(graph("wcc g.txt --output-format csv").err, says("needs --output"));
  CHECK(values("bfs x.e --source 1 --weight-column 3") == "1\t0\n2\t1\n");
}

}  // namespace
}  // namespace lockstep::test
