#include <cmath>
#include <map>
#include <sstream>
#include <string>

#include <nlohmann/json.hpp>

#include "shell.hpp"
#include "support/catch.hpp"
#include "support/outside_data.hpp"

namespace lockstep::test {
namespace {

std::map<std::string, std::string> second_words(const std::string& text) {
  std::map<std::string, std::string> words;
  std::istringstream lines(text);
  for (std::string name; lines >> name;) lines >> words[name];
  return words;
}

TEST_CASE("every validation case of Graphalytics passes") {
  const std::filesystem::path folder = outside_data() / "graphs";
  const auto cases = nlohmann::json::parse(contents(folder / "graphalytics/cases.json"));
  REQUIRE(!cases.empty());
  const shell sh;
  for (const auto& row : cases) {
    const std::string algorithm = row["algorithm"];
    std::string line = "lockstep graph " + (algorithm == "pr" ? "pagerank" : algorithm) + " " +
                       shell_word(folder / row["edge_file"].get<std::string>()) +
                       (row["directed"] == true ? " --directed" : " --undirected") + " --output -";
    for (const auto& each : row["params"].items())
      line += " --" + each.key() + " " + each.value().dump();
    INFO(line);
    const auto found = second_words(sh.run(line).out);
    const auto expected = second_words(contents(folder / row["expected"].get<std::string>()));

    // Components need only be equivalent, but both sides name each after its smallest vertex.
    if (row["match"] != "relative 1e-4") {
      CHECK(found == expected);
      continue;
    }
    REQUIRE(found.size() == expected.size());
    for (const auto& [name, value] : expected) {
      CHECK(std::stod(found.at(name)) == Approx(std::stod(value)).epsilon(1e-4));
      CHECK(std::isinf(std::stod(found.at(name))) == std::isinf(std::stod(value)));
    }
  }
}

TEST_CASE("real graphs have their known components, and communities within their bounds") {
  const std::filesystem::path folder = outside_data() / "graphs";
  const shell sh;
  for (const auto& row : nlohmann::json::parse(contents(folder / "expected.json"))) {
    if (!row.contains("components")) continue;
    INFO(row["path"]);
    const auto report = [&](const std::string& command) {
      return nlohmann::json::parse(sh.run("lockstep graph " + command + " --json " +
                                          shell_word(folder / row["path"].get<std::string>()))
                                       .out);
    };
    CHECK(report("wcc")["components"] == row["components"]);
    for (const char* method : {"louvain", "leiden"}) {
      const auto found = report(method);
      CHECK(found["communities"] >= row["components"]);
      CHECK(found["modularity"].get<double>() <= row.value("max_modularity", 1.0) + 1e-12);
    }
  }
}

}  // namespace
}  // namespace lockstep::test
