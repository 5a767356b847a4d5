#include "report_fixture.hpp"

namespace lockstep::test {

TEST_CASE("a trace that is cut short says so") {
  const std::string whole = stored_trace().dump();
  for (std::size_t size = 1; size < whole.size(); size += 97) {
    CHECK_THROWS_WITH(trace_in(whole.substr(0, size)),
                      says("t.json: the trace is cut short at byte " + std::to_string(size)));
  }
  CHECK_THROWS_WITH(trace_in(whole + "}"), says("the JSON is damaged at byte"));
}

TEST_CASE("other files are not taken for traces") {
  for (const char* text : {"", "\x1f\x8b\x08", "1 2\n2 3\n", "[{\"ph\":\"X\"}]", "{}",
                           R"({"traceEvents":[{"ph":"X","pid":"main"}]})"}) {
    CHECK_THROWS_WITH(trace_in(text), says("not a Lockstep trace") && says("LOCKSTEP_TRACE"));
  }
}

TEST_CASE("a newer trace is refused for its version, whatever else has changed") {
  json trace = stored_trace();
  trace["lockstep"]["series"][0]["novelty"] = {{"is", "ignored"}};
  CHECK(trace_in(trace.dump()).series.size() == 3);
  trace["lockstep"]["series"][0].erase("totals");
  trace["lockstep"]["version"] = 2;  // which is written after the series
  CHECK_THROWS_WITH(trace_in(trace.dump()), says("has version 2, and this Lockstep reads up to 1"));
}

TEST_CASE("a damaged trace is refused with the key at fault") {
  const auto refuses = [](const std::string& path, const json& value, const char* message) {
    json trace = stored_trace();
    trace[json::json_pointer(path)] = value;
    CHECK_THROWS_WITH(trace_in(trace.dump()), says("the trace is damaged") && says(message));
  };
  const std::string graph = "/lockstep/series/0";
  refuses(graph + "/stragglers/0/participant", 2, "participant is 2, but there are only 2");
  refuses(graph + "/worst/0/last/node", 9, "in last, node is 9");
  refuses(graph + "/nodes/1/after/0", 2, "in after, an entry is 2");
  refuses(graph + "/totals/work_ns", 1, "duration_ns is not the sum of its parts");
  refuses(graph + "/totals/steps", -4, "steps is not a whole number");
  refuses(graph + "/name", 5, "name is not text");
  refuses(graph, 5, "series holds something that is not an object");
  refuses("/traceEvents/1/ts", 1e300, "ts is no time");
}

TEST_CASE("a trace that would take too much memory is refused") {
  CHECK_THROWS_WITH(trace_in("{\"a\":\"" + std::string(70'000, 'x')), says("over 64 KiB"));
  CHECK_THROWS_WITH(trace_in("{" + std::string(70'000, ' ')), says("over 64 KiB"));
  CHECK_THROWS_WITH(trace_in("{\"a\":" + std::string(40, '[')), says("over 32 deep"));
#ifndef LOCKSTEP_TEST_SANITIZED
  std::string strings = "{\"a\":[";
  while (strings.size() < 17 << 20) strings += '"' + std::string(60'000, 'x') + "\",";
  CHECK_THROWS_WITH(trace_in(strings), says("16 MiB, which is more than a report can read"));
#endif
}

TEST_CASE("of a long timeline, the earliest and latest slices are kept") {
  json trace = stored_trace();
  json event = trace["traceEvents"][2];
  trace["traceEvents"].clear();
#ifndef LOCKSTEP_TEST_SANITIZED
  event["padding"] = std::string(20'000, 'x');  // in all, more than the reader may hold
#endif
  for (int index = 0; index < 1000; ++index) {
    event["ts"] = index * 37 % 1000;
    trace["traceEvents"].push_back(event);
  }
  const cli::timeline kept = trace_in(trace.dump(), 4).timeline;
  std::vector<double> starts;
  for (const cli::slice& each : kept.slices()) starts.push_back(each.start);
  CHECK(starts == std::vector<double>{0, 1000, 998'000, 999'000});
  CHECK(kept.left_out() == 996);
}

}  // namespace lockstep::test
