#include <lockstep/error.hpp>

#include "shell.hpp"
#include "support/catch.hpp"
#include "tuning/tuning_file.hpp"

namespace lockstep::test {
namespace {

using namespace std::chrono_literals;

shell::result witness(const support::thresholds& limits, const std::string& what) {
  const shell sh;
  sh.write("here.tuning", support::tuning_text({support::this_machine_name(), limits, {}}));
  return sh.run("LOCKSTEP_TUNING=here.tuning " + shell_word(LOCKSTEP_TUNING_WITNESS) + " " + what);
}

std::string stored_tuning_with(const std::string& old_text, const std::string& new_text) {
  std::string text = contents(LOCKSTEP_STORED_TUNING);
  return text.replace(text.find(old_text), old_text.size(), new_text);
}

}  // namespace

TEST_CASE("a tuning file of version 1 is read, and written again as it was") {
  const support::tuning stored = support::read_tuning(LOCKSTEP_STORED_TUNING);
  CHECK(stored.limits == support::thresholds{12us, 180us, 512, 131072});
  CHECK(stored.costs == support::bsp_costs{2, 0.25, 100, 500});
  CHECK(support::tuning_text(stored) == contents(LOCKSTEP_STORED_TUNING));

  std::string edited = "\xEF\xBB\xBF";
  for (const char c : stored_tuning_with("spin = 12000 ns", "\n\tspin=12000ns")) {
    edited += c == '\n' ? "\r\n" : std::string(1, c);
  }
  CHECK(support::parse_tuning(edited, "edited") == stored);

  const auto on_its_machine = shell().run(
      "HWLOC_SYNTHETIC='pack:1 core:2 pu:1' LOCKSTEP_TUNING=" + shell_word(LOCKSTEP_STORED_TUNING) +
      " " + shell_word(LOCKSTEP_TUNING_WITNESS) + " barrier");
  CHECK(on_its_machine.err.empty());
  CHECK(on_its_machine.status == 0);
}

TEST_CASE("a tuning file that is cut short anywhere before its last unit is refused") {
  const std::string whole = contents(LOCKSTEP_STORED_TUNING);
  for (std::size_t size = 0; size < whole.rfind(" ns") + 3; ++size) {
    CAPTURE(size);
    CHECK_THROWS_AS(support::parse_tuning(whole.substr(0, size), "cut"), error);
  }
}

TEST_CASE("a damaged tuning file is refused with its line") {
  const auto refuses = [](const char* old_text, const char* new_text, const char* message) {
    CHECK_THROWS_WITH(support::parse_tuning(stored_tuning_with(old_text, new_text), "t"),
                      says(message) && says("lockstep probe --save"));
  };
  refuses("tuning = 1", "tuning = 2", "t:2: the file has version \"2\"");
  refuses("lockstep_tuning = 1", "{}", "t: this is not a tuning file");
  refuses("12000 ns", "12 us", "t:5: spin is \"12 us\", but takes a whole number");
  refuses("12000", "-1", "t:5: spin is");
  refuses("131072", "0", "t:8: chunk is \"0 bytes\", but takes a whole number from 1");
  refuses("0.25", "nan", "t:10: g is");
  refuses("0.25", "0,25", "t:10: g is");
  refuses("small =", "smal\x1b =", "t:7: there is no setting \"smal?\"");
  refuses("small =", "chunk =", "t:8: chunk is set twice");
  refuses("small =", "small", "t:7: \"small 512 bytes\" is not `key = value`");
  refuses("small =", "#", "small is missing");
  CHECK_THROWS_WITH(support::read_tuning("/dev/zero"), says("at most 64 KiB"));
  CHECK_THROWS_WITH(support::read_tuning("/"), says("cannot read the tuning file"));
}

TEST_CASE("runtimes and barriers refuse a tuning file that is missing or another machine's") {
  const shell sh;
  const std::string what = GENERATE("digest", "barrier", "dynamic_barrier");
  const auto under = [&](const std::string& file) {
    return sh.run("LOCKSTEP_TUNING=" + file + " " + shell_word(LOCKSTEP_TUNING_WITNESS) + " " +
                  what);
  };
  sh.write("other.tuning", stored_tuning_with("unnamed", "another"));
  CHECK_THAT(under("other.tuning").err,
             says("LOCKSTEP_TUNING: other.tuning was measured on another machine (another") &&
                 says(support::this_machine_name()));
  CHECK_THAT(under("absent").err, says("absent: cannot read the tuning file: No such file"));
}

TEST_CASE("a waiter takes its budgets from the tuning file") {
  CHECK(witness({.spin = 10s, .yield = 0s}, "spins").out == "100000");
  CHECK(std::stoi(witness({.spin = 0s, .yield = 0s}, "spins").out) < 100);
  CHECK(witness({.yield = 0s}, "yields").out == "1");
  CHECK(std::stoi(witness({.yield = 100us}, "yields").out) > 1);
}

TEST_CASE("a collective takes its algorithm from the tuning file") {
  CHECK(witness({.small_bytes = 4095}, "additions").out == "1024");
  CHECK(witness({.small_bytes = 4096}, "additions").out == "2048");
  CHECK(witness({.small_bytes = 4096, .chunk_bytes = 4095}, "additions").out == "1024");
}

TEST_CASE("thresholds do not change the bits") {
  const auto untuned = shell().run(shell_word(LOCKSTEP_TUNING_WITNESS) + " digest");
  REQUIRE(untuned.status == 0);
  CHECK(witness({0s, 0s, 0, 100}, "digest").out == untuned.out);
  CHECK(witness({50us, 1ms, 1 << 20, 1000}, "digest").out == untuned.out);
}

}  // namespace lockstep::test
