// A refusal is a fine answer. A trace that is accepted must give every form of the report.

#include <cmath>
#include <sstream>

#include "harness.hpp"
#include "report/views.hpp"

namespace lockstep::fuzz {
namespace {

void report_on_trace(context& /*shared*/, std::string_view input) {
  std::istringstream stream{std::string(input)};
  cli::recorded_run run;
  try {
    run = cli::read_trace(stream, "input", input.size() % 4);
  } catch (const error& refusal) {
    return require(is_fit_for_terminal(refusal.what()), "a refusal has no control characters");
  }
  require(run.timeline.slices().size() <= input.size() % 4, "the timeline keeps to its limit");

  const cli::diagnosis found = cli::diagnose(run, {{2, 0.25, 100, 500}, "made up"}, 50);
  for (const cli::amdahl_bound& bound : found.bounds) {
    require(std::isfinite(bound.speedup) && bound.speedup > 0.999, "no bound is a slowdown");
  }
  require(is_fit_for_terminal(cli::report_text(found, 5)), "the text has no control characters");
  require(is_fit_for_terminal(cli::report_json(found, 5)), "the JSON has no control characters");

  const std::string page = cli::report_page(found, 5);
  const std::size_t data = page.find("application/json\">");
  require(page.find('<', data) == page.rfind("</script>\n<script>"), "the data holds no markup");
}

}  // namespace

target trace_target() { return {"trace", report_on_trace}; }

}  // namespace lockstep::fuzz
