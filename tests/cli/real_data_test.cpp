#include <map>
#include <set>
#include <string>

#include <nlohmann/json.hpp>

#include "shell.hpp"
#include "support/catch.hpp"
#include "support/outside_data.hpp"

using namespace lockstep::test;
using nlohmann::json;

namespace {

json index_of(const std::string& name) {
  json index = json::parse(contents(outside_data() / name));
  REQUIRE(!index.empty());
  return index;
}

std::string graph_file(const json& path) {
  return shell_word(outside_data() / "graphs" / path.get<std::string>());
}

std::string direction_flag(const json& row) {
  return row["directed"] == true ? " --directed" : " --undirected";
}

bool is_malformed(const json& row) {
  return row.contains("error") && !row.contains("error_applies_to");
}

/// The last word of each line, by the words before it.
std::map<std::string, double> values_in(const std::string& text) {
  std::map<std::string, double> values;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t gap = line.find_last_of(" \t");
    values[line.substr(0, gap)] = std::stod(line.substr(gap + 1));
  }
  return values;
}

}  // namespace

TEST_CASE("real graphs have their known counts and ranks, or are refused with the line") {
  const shell sh;
  for (const json& row : index_of("graphs/expected.json")) {
    const std::string format = row["format"];
    const bool states_direction = format != "edgelist" && format != "csv";
    const auto [status, out, err] =
        sh.pagerank(graph_file(row["path"]) + " --json --top 5 --output r.tsv" +
                    (states_direction ? "" : direction_flag(row)));
    INFO(row["path"] << "\n" << err);

    if (is_malformed(row)) {
      const std::string cause = row["error"];
      CHECK(status == 1);
      CHECK_THAT(err, says(cause.substr(0, cause.find(':') + 1)));
      continue;
    }

    REQUIRE(status == 0);
    CHECK(err.empty());
    const json report = json::parse(out);
    for (const char* key : {"vertices", "edges", "directed"}) CHECK(report[key] == row[key]);
    CHECK_THAT(sh.pagerank(graph_file(row["path"]) + direction_flag(row)).out,
               says("(" + row["self_loops"].dump() + " self-loop"));

    const auto values = values_in(sh.read("r.tsv"));
    for (std::size_t i = 0; i < row["top5"].size(); ++i) {
      const std::string name = row["top5"][i][0];
      const Approx value = Approx(row["top5"][i][1].get<double>()).epsilon(1e-4);
      CHECK(values.at(name) == value);
      CHECK(report["top"][i]["value"].get<double>() == value);
      if (row["top5_has_ties"] == false) CHECK(report["top"][i]["vertex"] == name);
      if (row.contains("top5_labels")) CHECK(report["top"][i]["label"] == row["top5_labels"][i]);
    }

    // A pipe has no name to tell the format by.
    const auto piped =
        sh.run("cat " + graph_file(row["path"]) + " | gzip | lockstep graph pagerank - --output -" +
               direction_flag(row));
    CHECK((piped.out == sh.read("r.tsv")));
  }
}

TEST_CASE("Graphalytics' PageRank cases pass") {
  const shell sh;
  std::size_t cases = 0;
  for (const json& row : index_of("graphs/graphalytics/cases.json")) {
    if (row["algorithm"] != "pr") continue;
    ++cases;
    for (const char* precision : {"float", "double"}) {
      INFO(row["name"] << " in " << precision);
      const auto values = values_in(
          sh.pagerank(graph_file(row["edge_file"]) + direction_flag(row) + " --damping " +
                      row["params"]["damping"].dump() + " --iterations " +
                      row["params"]["iterations"].dump() + " --output - --precision " + precision)
              .out);
      const auto expected =
          values_in(contents(outside_data() / "graphs" / row["expected"].get<std::string>()));
      REQUIRE(values.size() == expected.size());
      for (const auto& [name, value] : expected) {
        CHECK(values.at(name) == Approx(value).epsilon(1e-4));
      }
    }
  }
  CHECK(cases > 0);
}

#ifdef LOCKSTEP_HAS_OPENCL
TEST_CASE("two devices give the CPU's rank to every vertex of every graph") {
  std::set<std::string> graphs;
  for (const json& row : index_of("graphs/expected.json")) {
    if (is_malformed(row)) continue;
    graphs.insert(graph_file(row["path"]) + direction_flag(row));
  }
  for (const json& row : index_of("graphs/graphalytics/cases.json")) {
    if (row["algorithm"] == "pr") graphs.insert(graph_file(row["edge_file"]) + direction_flag(row));
  }

  const shell sh;
  for (const std::string& graph : graphs) {
    CAPTURE(graph);
    const std::string job = graph + " --iterations 30 --output -";
    const auto on_devices = sh.pagerank(job + " --device opencl:0,opencl:1");
    REQUIRE(on_devices.status == 0);
    const auto values = values_in(on_devices.out);
    const auto expected = values_in(sh.pagerank(job).out);
    REQUIRE(values.size() == expected.size());
    for (const auto& [name, value] : expected) {
      REQUIRE(values.at(name) == Approx(value).epsilon(5e-6));
    }
  }
}
#endif

TEST_CASE("topo counts real machines as hwloc-calc does") {
  const json machines = index_of("topologies/expected.json");
  for (const auto& machine : machines.items()) {
    INFO(machine.key());
    const auto file = shell_word(outside_data() / "topologies" / machine.key());
    const json described = json::parse(shell().run("lockstep topo --json --topology " + file).out);
    for (const char* part : {"packages", "numa_nodes", "l3", "cores", "pus"}) {
      CHECK(described[part] == machine.value()[part]);
    }
    CHECK(described["workers"] == machine.value()["cores"]);
  }
}

TEST_CASE("output files are the same at any worker count and on every machine") {
  std::set<std::string> shapes = {" --workers 2", " --workers 3", " --workers 8"};
  const json machines = index_of("topologies/expected.json");
  for (const auto& machine : machines.items()) {
    shapes.insert(" --topology " + shell_word(outside_data() / "topologies" / machine.key()));
  }
  std::set<std::string> graphs = {"--generate kron:13"};
  for (const json& row : index_of("graphs/expected.json")) {
    if (row["format"] == "snap" || row["format"] == "csv") graphs.insert(graph_file(row["path"]));
  }

  const shell sh;
  for (const std::string& graph : graphs) {
    const std::string job = graph + " --output r.tsv";
    REQUIRE(sh.pagerank(job + " --workers 1").status == 0);
    const std::string expected = sh.read("r.tsv");
    for (const std::string& shape : shapes) {
      CAPTURE(graph, shape);
      REQUIRE(sh.pagerank(job + shape).status == 0);
      CHECK((sh.read("r.tsv") == expected));
    }
  }
}
