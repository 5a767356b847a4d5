// Names come last in each row, so that the figures line up whatever their width.

#include <algorithm>
#include <span>

#include <fmt/core.h>

#include "figures.hpp"
#include "report/views.hpp"
#include "terminal.hpp"

namespace lockstep::cli {
namespace {

template <class Row>
std::span<const Row> first_rows(const std::vector<Row>& all, std::size_t top) {
  return std::span(all).first(std::min(all.size(), top));
}

/// The names of a graph and of its stages list their nodes, and would fill the line.
std::string briefly(const std::string& name) {
  std::size_t end = 40;
  if (name.size() <= end + 3) return name;
  while ((name[end] & 0xC0) == 0x80) --end;
  return name.substr(0, end) + "…";
}

/// Says which series a row is of, if there is a choice.
std::string within(const diagnosis& found, const traced_series& series) {
  return found.series.size() > 1 ? fmt::format(", in \"{}\"", briefly(series.name)) : "";
}

std::string split_text(const diagnosis& found) {
  std::string text = "\nWhere the time went\n";
  const auto row = [&](const char* name, double time) {
    text += fmt::format("  {:>8}{:>6}  {}  {}\n", short_duration(time),
                        percentage(found.share(time)), bar(found.share(time), 30), name);
  };
  row("compute, if evenly shared", found.split.compute);
  row("waiting for the last", found.split.imbalance);
  row("communication", found.split.communication);
  if (found.split.other > 0) row("waiting between meetings", found.split.other);
  row("outside supersteps", found.split.serial);
  return text;
}

std::string culprits_text(const diagnosis& found, std::size_t top) {
  if (found.culprits.empty()) return "";
  std::string text = fmt::format("\nWho arrived last\n  {:>8}{:>8}{:>10}{:>10}\n", "cost", "of run",
                                 "times", "each");
  for (const culprit& each : first_rows(found.culprits, top)) {
    const double times = std::max(static_cast<double>(each.sum.times), 1.0);
    text += fmt::format("  {:>8}{:>8}{:>10}{:>10}  {}{}\n", short_duration(each.sum.cost),
                        percentage(found.share(each.sum.cost)), with_commas(each.sum.times),
                        short_duration(each.sum.cost / times), name_of(each),
                        within(found, *each.series));
  }
  return text;
}

std::string worst_text(const diagnosis& found, std::size_t top) {
  if (found.worst.empty()) return "";
  std::string text = fmt::format("\nThe worst supersteps\n  {:>8}{:>10}{:>10}{:>11}\n", "lost",
                                 "took", "waiting", "superstep");
  for (const auto& [series, step] : first_rows(found.worst, top)) {
    text += fmt::format("  {:>8}{:>10}{:>10}{:>11}  {}{}{}\n", short_duration(step->figures.lost()),
                        short_duration(step->figures.duration),
                        short_duration(step->figures.imbalance()), with_commas(step->superstep),
                        briefly(series->stages[step->stage].name), within(found, *series),
                        step->last ? "; last: " + name_of(*series, *step->last) : "");
  }
  return text;
}

std::string bounds_text(const diagnosis& found) {
  std::string text = "\nAt best, with\n";
  for (const amdahl_bound& each : found.bounds) {
    text += fmt::format("  {:>8}{:>8.2f}×  {}\n", short_duration(each.duration), each.speedup,
                        each.change);
  }
  return text;
}

std::string model_text(const diagnosis& found, std::size_t top) {
  const auto& [costs, source] = found.machine;
  std::string text = fmt::format(
      "\nThe cost model: g = {:.3g} ns/byte, l = {} ({} for a graph), {}\n"
      "  {:>8}{:>10}{:>10}{:>10}{:>10}{:>10}\n",
      costs.g, short_duration(costs.l), short_duration(costs.graph_l), source, "w", "+ g·h", "+ l",
      "= model", "measured", "steps");
  for (const series_diagnosis& each : first_rows(found.series, top)) {
    text += fmt::format(
        "  {:>8}{:>10}{:>10}{:>10}{:>10}{:>10}  {}{}\n", short_duration(each.series->totals.work),
        short_duration(each.gh), short_duration(each.l), short_duration(each.modelled()),
        short_duration(each.measured()), with_commas(each.series->totals.steps),
        briefly(each.series->name), each.is_counted ? "" : " (overlaps the others)");
  }
  if (found.series.size() > top) text += fmt::format("  and {} more\n", found.series.size() - top);
  return text;
}

}  // namespace

std::string report_text(const diagnosis& found, std::size_t top) {
  std::string text =
      fmt::format("{} ran for {}.\n", found.run->program, short_duration(found.split.total()));
  if (!found.series.empty()) {
    text += split_text(found) + culprits_text(found, top) + worst_text(found, top) +
            bounds_text(found) + model_text(found, top);
  }
  for (const std::string& note : found.notes) text += fmt::format("\nNote: {}\n", note);
  return text + fmt::format("\n{}\n", found.advice);
}

}  // namespace lockstep::cli
