#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <memory>
#include <system_error>

#include <fmt/core.h>

#include "commands.hpp"
#include "os/environment.hpp"
#include "output_file.hpp"
#include "probe/costs.hpp"
#include "report/views.hpp"
#include "terminal.hpp"

namespace lockstep::cli {
namespace {

struct report_flags {
  std::optional<std::string> trace;
  std::optional<std::string> html;
  std::optional<std::string> tuning;
  double faster = 50;
  std::size_t top = 5;
};

recorded_run load_trace(const std::string& file, std::size_t most_slices) {
  const progress_note note("Reading the trace");
  std::ifstream input(file == "-" ? "/dev/stdin" : file, std::ios::binary);
  if (!input) {
    throw error(
        fmt::format("{}: cannot read the trace: {}", file, std::generic_category().message(errno)));
  }
  return read_trace(input, file, most_slices);
}

/// The file may be another machine's, as the trace may be.
machine_model model_for(const recorded_run& run, const shared_flags& shared,
                        std::optional<std::string> tuning) {
  const std::string_view setting = support::setting("LOCKSTEP_TUNING");
  if (!tuning && !setting.empty()) tuning = setting;
  if (tuning) {
    const std::string name = std::filesystem::path(*tuning).filename();
    return {support::read_tuning(*tuning).costs, "from " + printable(name)};
  }

  const progress_note note("Measuring g and l");
  ignore_runtime_settings();
  runtime_options options = shared.runtime_options();
  if (options.workers == 0) {
    options.workers =
        std::clamp<std::size_t>(workers_in(run), 1, topology::this_machine().default_workers());
  }
  runtime rt(options);
  return {measure_bsp_costs(rt), "measured here"};
}

void run_report(const shared_flags& shared, const report_flags& flags) {
  if (!flags.trace) throw usage_error("name a trace, which LOCKSTEP_TRACE=FILE records");
  std::optional<output_file> page;
  if (flags.html) {
    if (std::error_code absent; std::filesystem::equivalent(*flags.html, *flags.trace, absent)) {
      throw usage_error("--html would overwrite the trace");
    }
    page.emplace(*flags.html, "--html");
  }
  if (page && page->is_standard_output() && shared.json) {
    throw usage_error("--json and --html cannot both write to standard output");
  }

  const recorded_run run = load_trace(*flags.trace, page ? most_slices_in_page : 0);
  const diagnosis found = diagnose(run, model_for(run, shared, flags.tuning), flags.faster);
  if (page) {
    page->write(report_page(found, flags.top));
    page->commit();
    if (page->is_standard_output()) return;
  }
  fmt::print("{}", (shared.json ? report_json : report_text)(found, flags.top));
}

}  // namespace

command report_command() {
  const auto flags = std::make_shared<report_flags>();
  return {.name = "report",
          .purpose = "Say where a traced run's time went, and what to try",
          .example = "lockstep report run.json --html run.html",
          .flags = {text_flag("FILE", "", flags->trace, "A trace, or - for standard input"),
                    text_flag("--html", "FILE", flags->html, "Also write a page with a timeline"),
                    text_flag("--tuning", "FILE", flags->tuning,
                              "Take g and l from it (default: LOCKSTEP_TUNING, or measure)"),
                    number_flag("--faster", flags->faster, 0, 1e6,
                                "Bound the gain of communication X% faster (default 50)"),
                    count_flag("--top", flags->top, 1, 10'000, "Rows in each list (default 5)")},
          .run = [flags](const shared_flags& shared) { run_report(shared, *flags); }};
}

}  // namespace lockstep::cli
