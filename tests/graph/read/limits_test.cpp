#include "cases.hpp"

using namespace lockstep;
using namespace lockstep::test;

namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20;

/// Gzip members may follow one another, which spares compressing all of it.
std::string bomb(const std::string& start, const std::string& filler, std::size_t mebibytes) {
  return gzipped(start) + repeated(gzipped(repeated(filler, mebibyte / filler.size())), mebibytes);
}

std::string refusal_of(const std::string& content, const graph::load_options& options = {}) {
  runtime rt({.workers = 2});
  return read_text(rt, content, options).refusal;
}

}  // namespace

TEST_CASE("an absurd size is refused at the header") {
  check_refuses({{"9000000000 1\n2\n1\n", 1, "too large"},
                 {"2 9000000000000000\n2\n1\n", 1, "too large"},
                 {"p sp 9000000000 1\n", 1, "too large"},
                 {"p edge 2 9000000000000000\n", 1, "too large"},
                 {"*Vertices 9000000000\n", 1, "too large"}});
}

TEST_CASE("a graph is refused as it outgrows the memory allowed") {
  check_refuses({{"*Vertices 30000\n", 1, "too large"},
                 {repeated("1 2\n", 60'000), 60'000, "too large"},
                 {"*Vertices 2\n*Arcslist\n" + repeated("1" + repeated(" 2", 1000) + "\n", 600),
                  527, "so far"}},
                {.memory_limit = mebibyte});
}

TEST_CASE("gzip data may grow only so much, through however many layers") {
  const std::string edges = bomb("1 2\n", "1 2 # " + std::string(1017, 'x') + "\n", 100);
  CHECK_THAT(refusal_of(gzipped(edges)), says("200 times its size"));
}

TEST_CASE("text that adds nothing may not go on for long") {
  // Letters in no order keep this from being refused for how well it compresses.
  std::string noise;
  for (std::uint32_t state = 1; noise.size() < 8000;)
    noise += static_cast<char>('a' + ((state = state * 69069 + 1) >> 28));
  const std::string filler = noise + std::string(mebibyte / 2, ' ');
  const auto [start, before, after] = GENERATE(table<std::string, std::string, std::string>({
      {"1 2\n", "#", "\n"},
      {"2 1\n2\n1\n", "%", "\n"},
      {"*Vertices 1\n", "%", "\n"},
      {"graph [\n", "#", "\n"},
      {"<graphml>\n", "<desc>", "</desc>"},
  }));
  CHECK_THAT(refusal_of(bomb(start, before + filler + after, 132)),
             says("64 MiB without a vertex or an edge"));
}

TEST_CASE("an endless line, word or tag is refused") {
  const std::string word(5 * mebibyte, 'x');
  check_refuses({{"graph [\nlabel \"" + word, 2, "1 MiB"},
                 {"a,b\n\"c,d\n" + repeated("e,f\n", mebibyte), 2, "quote"},
                 {"*Vertices 1\n1 " + word, 2, "1 MiB"},
                 {"<graphml>\n<graph id='" + word, 2, "4 MiB"},
                 {"<graphml><graph><node id='a'>\n<data key='label'>" + word, 2, "1 MiB"},
                 {repeated("# x\n", mebibyte) + "1 2\n", 0, "2 MiB"}});
}

TEST_CASE("deep nesting and entities are refused") {
  check_refuses(
      {{"graph [ " + repeated("a [ ", 100'000), 1, "nested past the limit of 256"},
       {"<graphml>" + repeated("<a>", 100'000), 1, "nested past the limit of 256"},
       {"<!DOCTYPE graphml [<!ENTITY a 'aaaa'><!ENTITY b '&a;&a;&a;'>]>\n<graphml>&b;</graphml>", 1,
        "entities"}});
}
