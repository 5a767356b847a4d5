#pragma once

#include <cmath>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <string>
#include <utility>

#include <nlohmann/json.hpp>

#include <lockstep/trace.hpp>

#include "support/catch.hpp"
#include "support/scratch_folder.hpp"

namespace lockstep::test {

using nlohmann::json;

inline std::int64_t figure(const json& entry, const std::string& key) {
  return entry.at(key).get<std::int64_t>();
}

inline std::int64_t total(const json& entries, const std::string& key) {
  std::int64_t sum = 0;
  for (const json& each : entries) sum += figure(each, key);
  return sum;
}

inline const json& named(const json& entries, const std::string& name) {
  for (const json& each : entries) {
    if (each.at("name") == name) return each;
  }
  throw std::runtime_error("no \"" + name + "\" in " + entries.dump());
}

inline void check_sums(const json& series) {
  INFO(series.at("name"));
  const json& totals = series.at("totals");
  CHECK(figure(totals, "duration_ns") == figure(totals, "work_ns") +
                                             figure(totals, "communication_ns") +
                                             figure(totals, "other_ns"));
  CHECK(figure(totals, "communication_ns") >= 0);
  CHECK(figure(totals, "balanced_ns") <= figure(totals, "work_ns"));
  CHECK(figure(totals, "duration_ns") <= figure(series, "end_ns") - figure(series, "start_ns") + 2);
  CHECK(total(series.at("stragglers"), "cost_ns") <= figure(totals, "duration_ns") + 4096);
  CHECK(total(series.at("participants"), "sent_bytes") == figure(totals, "bytes"));
  CHECK(series.at("history").size() <= 64);
  for (const char* parts : {"stages", "history"}) {
    CHECK(total(series.at(parts), "steps") == figure(totals, "steps"));
    CHECK(std::abs(total(series.at(parts), "duration_ns") - figure(totals, "duration_ns")) <= 64);
  }
}

/// Parses a trace, and checks what must hold of any.
inline json read_trace(const std::filesystem::path& file) {
  json whole = json::parse(std::ifstream(file));
  const json& summary = whole.at("lockstep");
  CHECK(summary.at("version") == 1);
  std::int64_t steps = 0;
  for (const json& series : summary.at("series")) {
    check_sums(series);
    steps += figure(series.at("totals"), "steps");
  }

  std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t> busy_until;
  int overlaps = 0;
  for (const json& event : whole.at("traceEvents")) {
    if (event.at("ph") != "X") continue;
    if (event.at("cat") == "step") --steps;
    std::int64_t& until = busy_until[{figure(event, "pid"), figure(event, "tid")}];
    const std::int64_t start = std::llround(event.at("ts").get<double>() * 1000);
    if (start < until) ++overlaps;
    until = start + std::llround(event.at("dur").get<double>() * 1000);
  }
  CHECK(overlaps == 0);
  CHECK(steps == figure(summary, "dropped_steps"));
  return whole;
}

inline json trace_of(const std::function<void()>& program, const trace_options& options = {}) {
  const scratch_folder folder;
  trace recording(folder.path() / "t.json", options);
  program();
  recording.finish();
  json whole = read_trace(folder.path() / "t.json");
  // Perfetto merges thread 0 with the one that has the process's number.
  int misplaced = 0;
  for (const json& event : whole.at("traceEvents")) {
    if (event.at("ph") != "X") continue;
    const bool is_main = event.at("tid") == 0 || event.at("tid") == event.at("pid");
    if (is_main != (event.at("cat") == "step")) ++misplaced;
  }
  CHECK(misplaced == 0);
  return whole;
}

inline json series_of(const std::function<void()>& program) {
  return trace_of(program).at("lockstep").at("series");
}

/// Each instant event of a category, as "name: text".
inline std::vector<std::string> marks_in(const json& whole, const std::string& category) {
  std::vector<std::string> found;
  for (const json& event : whole.at("traceEvents")) {
    if (event.at("ph") != "i" || event.at("cat") != category) continue;
    found.push_back(event.at("name").get<std::string>() + ": " +
                    event.at("args").at("text").get<std::string>());
  }
  return found;
}

}  // namespace lockstep::test
