// Files of many blocks, against what a plain serial reader makes of them.

#include <algorithm>
#include <array>
#include <cstdlib>
#include <random>
#include <set>
#include <sstream>
#include <string>
#include <thread>
#include <tuple>

#include <sys/stat.h>

#include "cases.hpp"

using namespace lockstep;
using namespace lockstep::test;

namespace {

/// For names that are all digits, or a fixed stem and digits, shorter names come first.
std::string plain_reading(std::string text) {
  std::replace(text.begin(), text.end(), '\r', '\n');
  std::set<std::tuple<std::size_t, std::string, std::size_t, std::string>> edges;
  std::istringstream lines(text);
  std::istringstream fields;
  for (std::string line, from, to; std::getline(lines, line);) {
    fields.clear();
    fields.str(line);
    if (fields >> from >> to && from != "#") edges.emplace(from.size(), from, to.size(), to);
  }
  std::string spelling;
  for (const auto& [from_size, from, to_size, to] : edges) {
    spelling.append(spelling.empty() ? "" : " ").append(from).append(">").append(to);
  }
  return spelling;
}

enum class naming { contiguous, gaps, sparse, any_length, text };

std::string random_name(naming kind, std::mt19937_64& random) {
  switch (kind) {
    case naming::contiguous:
      return std::to_string(1 + random() % 3000);
    case naming::gaps:
      return std::to_string(random() % 200'000);
    case naming::sparse:
      return std::to_string(random() % 30'000 * 143'000);
    case naming::any_length:
      return std::to_string(random() >> random() % 64);
    case naming::text:
      break;
  }
  return "node#" + std::to_string(random() % 50'000);
}

std::string random_file(naming kind, std::size_t bytes) {
  std::mt19937_64 random(static_cast<std::uint64_t>(kind));
  constexpr std::array<const char*, 6> gaps = {" ", " ", " ", "\t", "  ", " \t"};
  constexpr std::array<const char*, 8> ends = {"\n", "\n",  "\n",   "\r\n",
                                               "\r", " \n", "\n\n", "\n# c\n"};
  std::string text;
  while (text.size() < bytes) {
    text += random_name(kind, random);
    text += gaps[random() % gaps.size()];
    text += random_name(kind, random);
    if (kind == naming::gaps) text += random() % 2 == 0 ? " 1.5e-3" : " 12";
    if (random() % 20'000 == 0) text += "\n# " + std::string(300'000, 'x');  // longer than a block
    text += ends[random() % ends.size()];
  }
  return text;
}

}  // namespace

TEST_CASE("any worker count reads what a plain reader does") {
  const naming kind =
      GENERATE(naming::contiguous, naming::gaps, naming::sparse, naming::any_length, naming::text);
  const std::string text = random_file(kind, 1'500'000);
  const std::string expected = plain_reading(text);
  for (const std::size_t workers : {1U, 3U, 8U}) {
    runtime rt({.workers = workers});
    const reading result = read_text(rt, workers == 3 ? gzipped(text) : text);
    CAPTURE(kind, workers, result.refusal);
    CHECK((result.edges == expected));
    CHECK(result.warnings.empty());
  }
}

TEST_CASE("a pipe of several waves reads like a file") {
  const std::string text = random_file(naming::gaps, 9'000'000);
  const scratch_folder folder;
  const auto pipe = folder.path() / "pipe";
  REQUIRE(mkfifo(pipe.c_str(), 0600) == 0);
  runtime rt({.workers = 3});
  const std::jthread writer([&] { folder.write("pipe", text); });
  const reading result = read_path(rt, pipe);
  CHECK(result.vertices > 100'000);
  CHECK((result.edges == read_text(rt, text).edges));
}

TEST_CASE("the earliest bad line is found wherever blocks and waves divide a CR LF") {
  const std::size_t shift = GENERATE(Catch::Generators::range(0U, 5U));
  const std::string text = std::string(shift, ' ') + repeated("1 2\r\n", 900'000) + "3\r\n" +
                           repeated("1 2\r\n4\r\n", 100'000);
  runtime rt({.workers = shift + 1});
  CHECK(read_text(rt, text).bad_line == 900'001);
  CHECK(read_text(rt, gzipped(text)).bad_line == 900'001);
}

TEST_CASE("a matrix's first surplus entry is found in a later block") {
  const std::string text = "%%MatrixMarket matrix coordinate pattern general\n2 2 150000\n" +
                           repeated("1 2\n", 150'010) + "0 0\n";
  runtime rt({.workers = GENERATE(1U, 4U)});
  const reading result = read_text(rt, text);
  CHECK(result.bad_line == 150'003);
  CHECK_THAT(result.refusal, says("one more than the 150000"));
}

TEST_CASE("the kernel for plain numbers agrees with the general parser on damaged lines") {
  const auto [preamble, line] = GENERATE(table<std::string, std::string>({
      {"", "10 2345678901\n"},
      {"", "12345678\t0 -1.5e+3 7\r\n"},
      {"", "1,23,.5\n"},
      {"", "1 2 1234567.12345678\n"},
      {"", "1;2;10,25\n"},
      {"p sp 99 8\n", "a 99 1 210\n"},
      {"%%MatrixMarket matrix coordinate real general\n99 99 8\n", "99 1 2.\n"},
  }));
  const std::string alphabet("0019  \t\n\r,;.-e#x\"\xff\0", 19);
  std::mt19937 random(line.size());
  runtime rt({.workers = 1, .placement = placement::none});
  for (int trial = 0; trial < 300; ++trial) {
    std::string damaged = line;
    for (int edit = 0; edit <= trial % 3; ++edit) {
      const std::size_t at = random() % damaged.size();
      const std::size_t removed = random() % 2;
      damaged.replace(at, removed, 1, alphabet[random() % alphabet.size()]);
    }
    // The kernel leaves an indented line to the general parser.
    const std::string before = preamble + repeated(line, 7);
    const graph::load_options options = trial % 2 == 0 ? with_weights() : graph::load_options{};
    const reading direct = read_text(rt, before + damaged, options);
    const reading general = read_text(rt, std::string(before).append(" ").append(damaged), options);
    CAPTURE(damaged, direct.refusal, general.refusal);
    REQUIRE(direct.edges == general.edges);
    REQUIRE(direct.bad_line == general.bad_line);
    REQUIRE(direct.warnings.empty() == general.warnings.empty());
  }
}

TEST_CASE("weights are rounded as strtod rounds them, and stay with their edges") {
  std::mt19937_64 random(1);
  const auto digits = [&](std::size_t most) {
    std::string text(1 + random() % most, '0');
    for (char& digit : text) digit = static_cast<char>('0' + random() % 10);
    return text;
  };
  std::string text = "0 0 0.5\n";
  std::vector<double> expected = {0.5};
  for (int line = 1; line < 60'000; ++line) {
    std::string weight = digits(9);
    if (random() % 4 != 0) weight.append(".").append(digits(random() % 2 == 0 ? 8 : 20));
    if (random() % 8 == 0) weight.append("e-").append(digits(2));
    expected.push_back(std::strtod(weight.c_str(), nullptr));
    text.append(std::to_string(line)).append(line % 7 == 0 ? " x " : " 0 ").append(weight) += '\n';
  }
  const scratch_folder folder;
  for (const std::size_t workers : {1U, 2U, 3U, 8U}) {
    runtime rt({.workers = workers});
    const graph::csr_graph g = graph::load(rt, folder.write("w", text), with_weights());
    std::vector<double> weights;
    for (std::size_t arc : range(0, g.edge_count())) weights.push_back(g.out().weights()[arc]);
    CHECK((weights == expected));
  }
}

TEST_CASE("line breaks in quotes may come anywhere in a large table") {
  const std::size_t plain_rows = GENERATE(0U, 400'000U);
  const std::string text = "from,to,note\n" + repeated("1,2,-\n", plain_rows) +
                           repeated("3,4,\"x\n5,6,\"\"y\"\"\r\n7,8,z\"\n", 30'000);
  runtime rt({.workers = 3});
  for (const std::string& content : {text, gzipped(text)}) {
    const reading result = read_text(rt, content);
    CHECK(result.edges == (plain_rows > 0 ? "1>2 3>4" : "3>4"));
    CHECK(result.merged == plain_rows + 30'000 - result.vertices / 2);
  }
  CHECK(read_text(rt, text + "9,\n").bad_line == plain_rows + 90'002);
}

TEST_CASE("METIS lists keep their numbers across blocks, and a hub's line may span many") {
  constexpr std::size_t leaves = 200'000;
  std::string hub;
  std::string spokes;
  std::string expected;
  for (std::size_t leaf = 2; leaf <= leaves + 1; ++leaf) {
    const std::string weight = std::to_string(leaf % 97);
    hub.append(std::to_string(leaf))
        .append(" ")
        .append(weight)
        .append(leaf == 9 ? repeated(" ", 3 << 20) : " ");
    spokes.append(leaf % 1000 == 0 ? "% note\r\n1 " : "1 ").append(weight).append("\r\n");
    expected.append(" 1-").append(std::to_string(leaf)).append(":").append(weight);
  }
  const std::string text = "200001 200000 1\n" + hub + "\n" + spokes;
  for (const std::size_t workers : {1U, 3U}) {
    runtime rt({.workers = workers});
    const reading result = read_text(rt, workers == 3 ? gzipped(text) : text,
                                     with_weights({.format = graph::format::metis}));
    CAPTURE(result.refusal);
    CHECK((result.edges == expected.substr(1)));
    CHECK(result.merged == 0);
  }
}
