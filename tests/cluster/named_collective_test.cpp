#include <array>

#include <lockstep/named_collective.hpp>

#include "support/catch.hpp"
#include "support/joined_threads.hpp"

namespace lockstep::test {
namespace {

TEST_CASE("a named collective does what the typed one does") {
  const auto mean_of_floats = named_collective::reduction("all_reduce", "f4", "float32", "mean");
  const auto gather_letters = named_collective::movement("gather", "letter", 1);
  const auto results = in_processes(3, [&](process_group& own) {
    std::vector<float> typed{1e8F / static_cast<float>(own.id() + 1), 0.1F};
    std::vector<float> named = typed;
    own.all_reduce(typed, mean);
    const auto bytes = std::as_writable_bytes(std::span(named));
    own.call(mean_of_floats, {.in = bytes, .out = bytes});

    const std::array<std::size_t, 3> counts{2, 0, 1};
    const std::string mine(counts[own.id()], static_cast<char>('a' + own.id()));
    std::string all(own.id() == 1 ? 3 : 0, '?');
    own.call(gather_letters, {.in = std::as_bytes(std::span(mine)),
                              .out = std::as_writable_bytes(std::span(all)),
                              .root = 1,
                              .counts = counts});
    return (named == typed ? "same " : "other ") + all;
  });
  CHECK(results == std::vector<std::string>{"same ", "same aac", "same "});
}

TEST_CASE("a named collective refuses what would not have compiled") {
  const auto reduction = [](const char* name, const char* format, const char* operation) {
    return named_collective::reduction(name, "item", format, operation);
  };
  CHECK_THROWS_WITH(reduction("gather", "int8", "sum"), says("reductions: all_reduce, reduce,"));
  CHECK_THROWS_WITH(reduction("scan", "int7", "sum"), says("'int7' is none of the formats"));
  CHECK_THROWS_WITH(reduction("scan", "int8", "avg"), says("'avg' is none of the operations"));
  CHECK_THROWS_WITH(reduction("scan", "int8", "mean"), says("no mean of int8"));
  CHECK_THROWS_WITH(reduction("scan", "mxfp4", "bit_or"), says("no bit_or of mxfp4"));
  CHECK_THROWS_WITH(reduction("scan", "float16", "exact_sum"), says("no exact_sum of float16"));
  CHECK_THROWS_WITH(named_collective::movement("scan", "item", 1), says("broadcast, gather"));
  CHECK_THROWS_WITH(named_collective::movement("gather", "item", 0), says("cannot be empty"));

  process_group alone(fresh_group_name(), 0, 1);
  std::array<std::byte, 3> bytes{};
  const std::array<std::size_t, 1> counts{3};
  const auto call = [&](const char* name, std::size_t item, const collective_arguments& given) {
    alone.call(named_collective::movement(name, "item", item), given, call_site::here("a.py", 7));
  };
  CHECK_THROWS_WITH(call("broadcast", 2, {.out = bytes}), says("a.py:7 with a buffer of 3 bytes"));
  CHECK_THROWS_WITH(call("broadcast", 1, {.out = bytes, .counts = counts}), says("takes none"));
  CHECK_THROWS_WITH(call("gather", 1, {.receive_counts = counts}), says("takes none"));
  CHECK_THROWS_WITH(call("all_to_all", 1, {.counts = counts}), says("only one of its two"));
  CHECK_NOTHROW(call("broadcast", 1, {.out = bytes}));
}

}  // namespace
}  // namespace lockstep::test
