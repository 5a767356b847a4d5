// Where a trace goes, and when.

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include <lockstep/dynamic_barrier.hpp>
#include <lockstep/superstep.hpp>

#include "cli/shell.hpp"
#include "traces.hpp"

namespace lockstep::test {
namespace {

std::set<std::string> files_in(const scratch_folder& folder) {
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder.path())) {
    names.insert(entry.path().filename());
  }
  return names;
}

std::int64_t steps_in(const std::filesystem::path& file) {
  return figure(read_trace(file)["lockstep"]["series"][0]["totals"], "steps");
}

void add_keys(const json& value, const std::string& path, std::set<std::string>& keys) {
  if (!value.is_structured()) return;
  for (const auto& item : value.items()) {
    const std::string inner = value.is_array() ? path : path + '.' + item.key();
    keys.insert(inner);
    add_keys(item.value(), inner, keys);
  }
}

}  // namespace

TEST_CASE("any bytes in a name make valid JSON") {
  const std::string bad = "\xEF\xBF\xBD";
  const std::string plain = std::string("\"\\\n\0\x7F</script>", 14) + "\xC3\xA9\xF0\x9F\x98\x80";
  const std::vector<std::pair<std::string, std::string>> names{
      {plain, plain},
      {"", ""},
      {"caf\xE9", "caf" + bad},
      {"\xC0\x80", bad + bad},
      {"\xE0\x80\x80", bad + bad + bad},
      {"\xED\xA0\x80", bad + bad + bad},
      {"\xF4\x90\x80\x80", bad + bad + bad + bad},
      {std::string(199, 'x') + "\xC3\xA9", std::string(199, 'x')}};
  const json series = series_of([&] {
    dynamic_barrier round;
    for (const auto& [given, written] : names) round.join(given).arrive_and_wait();
  })[0];
  std::set<std::string> found;
  for (const json& each : series["participants"]) found.insert(each["name"].get<std::string>());
  for (const auto& [given, written] : names) CHECK(found.contains(written));
}

TEST_CASE("a trace has no key that the kept file of its version lacks") {
  std::set<std::string> kept;
  add_keys(read_trace(LOCKSTEP_TRACE_VERSION1), "", kept);
  std::set<std::string> now;
  add_keys(trace_of([] {
             runtime rt({.workers = 2});
             rt.run([](rank& self) { static_cast<void>(self.all_reduce(1, sum)); });
             superstep step(rt);
             step.task("only", [] {});
             step.run();
             static_cast<void>(dynamic_barrier().join("passing"));
           }),
           "", now);
  CHECK(now == kept);
}

TEST_CASE("a file that cannot be written is refused at the start, and an old one is kept") {
  const scratch_folder folder;
  CHECK_THROWS_WITH(trace(folder.path() / "missing/t.json"), says("its folder does not exist"));
  CHECK_THROWS_WITH(trace(folder.path()), says("not a regular file"));
  CHECK_THROWS_WITH(trace(""), says("needs the name of a file"));

  const auto file = folder.write("t.json", "old");
  {
    const trace first(file);
    CHECK_THROWS_WITH(trace(folder.path() / "other.json"), says("finish that one first"));
    CHECK(contents(file) == "old");
    CHECK(files_in(folder) == std::set<std::string>{"t.json"});
  }
  CHECK(read_trace(file)["lockstep"]["series"].empty());

  trace doomed(folder.write("inner/t.json", ""));
  std::filesystem::remove_all(folder.path() / "inner");
  CHECK_THROWS_WITH(doomed.finish(), says("cannot write the trace"));
  CHECK_NOTHROW(doomed.finish());
}

TEST_CASE("LOCKSTEP_TRACE traces a program that knows nothing of it") {
  const shell sh;
  const auto run = [&](const std::string& file, const std::string& deed) {
    return sh.run("export LOCKSTEP_TRACE=" + file + "; lockstep " + deed);
  };
  SECTION("though it changes its directory") {
    CHECK(run("t.json", "alone").status == 0);
    CHECK(steps_in(sh.path() / "t.json") == 3);
  }
  SECTION("though it exits in the middle of a run") {
    CHECK(run("t.json", "exit").status == 3);
    CHECK(steps_in(sh.path() / "t.json") == 5);
  }
  SECTION("unless it uses no runtime or barrier, or the variable is empty") {
    CHECK(run("t.json", "nothing").status == 0);
    CHECK(run("", "alone").status == 0);
    CHECK(files_in(sh).empty());
  }
  SECTION("with the process's id in the name") {
    run("t-%p.json", "alone");
    const std::string name = *files_in(sh).begin();
    CHECK(name == "t-" + read_trace(sh.path() / name)["lockstep"]["pid"].dump() + ".json");
  }
  SECTION("or says at once why not") {
    const auto refused = run("missing/t.json", "alone");
    CHECK(refused.status == 1);
    CHECK_THAT(refused.err, says("missing/t.json") && says("set LOCKSTEP_TRACE to another file"));
  }
  SECTION("and a child that has steps of its own gets a file of its own") {
    const std::string deed = GENERATE("fork", "exec", "idle");
    CHECK(run("t.json", deed).status == 0);
    CHECK(steps_in(sh.path() / "t.json") == 4);
    const std::set<std::string> names = files_in(sh);
    REQUIRE(names.size() == (deed == "idle" ? 1 : 2));
    if (deed != "idle") CHECK(steps_in(sh.path() / *names.begin()) == (deed == "fork" ? 7 : 3));
  }
}

}  // namespace lockstep::test
