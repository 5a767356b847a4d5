#pragma once

#include <sstream>
#include <string>

#include <nlohmann/json.hpp>

#include "report/views.hpp"
#include "shell.hpp"
#include "support/catch.hpp"

namespace lockstep::test {

using json = nlohmann::json;

inline std::filesystem::path stored_file(const char* name) {
  return std::filesystem::path(LOCKSTEP_STORED_FILES) / name;
}

inline std::string with_tuning() {
  return " --tuning " + shell_word(stored_file("version1.tuning"));
}

inline json stored_trace() { return json::parse(contents(stored_file("trace_version1.json"))); }

inline json trace_naming_everything(const std::string& name) {
  json trace = stored_trace();
  const json leaves = trace.flatten();
  for (const auto& leaf : leaves.items()) {
    const std::string& path = leaf.key();
    for (const char* key : {"/name", "/program", "/text", "/device"}) {
      if (path.ends_with(key)) trace[json::json_pointer(path)] = name;
    }
  }
  return trace;
}

inline cli::recorded_run trace_in(const std::string& text, std::size_t most_slices = 100) {
  std::istringstream input(text);
  return cli::read_trace(input, "t.json", most_slices);
}

inline json report_on(const std::string& text, const support::bsp_costs& costs = {}) {
  const cli::recorded_run run = trace_in(text);
  return json::parse(cli::report_json(cli::diagnose(run, {costs, "made up"}, 50), 5));
}

}  // namespace lockstep::test
