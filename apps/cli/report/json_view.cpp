// The report as JSON, and the page, which is that JSON with more detail and the code to draw it.

#include <algorithm>
#include <cmath>
#include <string_view>

#include <nlohmann/json.hpp>

#include "report/views.hpp"

namespace lockstep::cli {
namespace {

using report_data = nlohmann::ordered_json;

std::int64_t whole(double figure) { return std::llround(std::clamp(figure, -0x1p62, 0x1p62)); }

report_data arrival_data(const traced_series& series, const last_arrival& late,
                         const std::string& name) {
  return {{"name", name},
          {"series", series.id},
          {"participant", series.participants[late.participant].name},
          {"rank", late.rank ? report_data(*late.rank) : report_data()},
          {"node", late.node ? report_data(series.nodes[*late.node].name) : report_data()},
          {"times", late.times},
          {"cost_ns", whole(late.cost)},
          {"waited_ns", whole(late.waited)}};
}

report_data step_data(const traced_series& series, const bad_step& step) {
  return {{"series", series.id},
          {"step", step.step},
          {"superstep", step.superstep},
          {"stage", series.stages[step.stage].name},
          {"start_ns", whole(step.start)},
          {"duration_ns", whole(step.figures.duration)},
          {"lost_ns", whole(step.figures.lost())},
          {"imbalance_ns", whole(step.figures.imbalance())},
          {"last", step.last ? arrival_data(series, *step.last, name_of(series, *step.last))
                             : report_data()}};
}

report_data series_data(const series_diagnosis& found) {
  const traced_series& series = *found.series;
  report_data participants = report_data::array();
  for (const participant& one : series.participants) {
    participants.push_back({{"name", one.name},
                            {"kind", one.kind},
                            {"compute_ns", whole(one.compute)},
                            {"waiting_ns", whole(one.waiting)},
                            {"communication_ns", whole(one.communication)},
                            {"other_ns", whole(one.other)},
                            {"missed", one.missed}});
  }
  return {{"id", series.id},
          {"name", series.name},
          {"kind", series.kind},
          {"counted", found.is_counted},
          {"steps", series.totals.steps},
          {"duration_ns", whole(series.totals.duration)},
          {"imbalance_ns", whole(series.totals.imbalance())},
          {"communication_ns", whole(series.totals.communication)},
          {"bytes", whole(series.totals.bytes)},
          {"joins", series.joins},
          {"leaves", series.leaves},
          {"evictions", series.evictions},
          {"model",
           {{"w_ns", whole(series.totals.work)},
            {"gh_ns", whole(found.gh)},
            {"l_ns", whole(found.l)},
            {"total_ns", whole(found.modelled())},
            {"measured_ns", whole(found.measured())}}},
          {"participants", participants}};
}

report_data summary_data(const diagnosis& found, std::size_t top) {
  const auto& [costs, source] = found.machine;
  report_data all{{"program", found.run->program},
                  {"duration_ns", whole(found.split.total())},
                  {"advice", found.advice},
                  {"notes", found.notes},
                  {"split",
                   {{"compute_ns", whole(found.split.compute)},
                    {"imbalance_ns", whole(found.split.imbalance)},
                    {"communication_ns", whole(found.split.communication)},
                    {"other_ns", whole(found.split.other)},
                    {"serial_ns", whole(found.split.serial)}}},
                  {"bounds", report_data::object()},
                  {"stragglers", report_data::array()},
                  {"worst", report_data::array()},
                  {"machine",
                   {{"source", source},
                    {"workers", costs.workers},
                    {"g_ns_per_byte", costs.g},
                    {"l_ns", costs.l},
                    {"graph_l_ns", costs.graph_l}}},
                  {"series", report_data::array()}};
  for (const amdahl_bound& each : found.bounds) {
    all["bounds"][each.key] = {
        {"change", each.change}, {"duration_ns", whole(each.duration)}, {"speedup", each.speedup}};
  }
  for (std::size_t row = 0; row < std::min(top, found.culprits.size()); ++row) {
    const culprit& late = found.culprits[row];
    all["stragglers"].push_back(arrival_data(*late.series, late.sum, name_of(late)));
  }
  for (std::size_t row = 0; row < std::min(top, found.worst.size()); ++row) {
    all["worst"].push_back(step_data(*found.worst[row].series, *found.worst[row].step));
  }
  for (const series_diagnosis& each : found.series) all["series"].push_back(series_data(each));
  return all;
}

void add_pictures(report_data& out, const traced_series& series) {
  std::vector<double> costs(series.nodes.size());
  for (const last_arrival& late : series.stragglers) {
    if (late.node) costs[*late.node] += late.cost;
  }
  report_data nodes = report_data::array();
  for (const traced_node& node : series.nodes) {
    nodes.push_back({{"name", node.name},
                     {"kind", node.kind},
                     {"device", node.device},
                     {"after", node.after},
                     {"compute_ns", whole(node.compute)},
                     {"bytes", whole(node.bytes)},
                     {"cost_ns", whole(costs[nodes.size()])}});
  }
  report_data history = report_data::array();
  for (const history_bin& bin : series.history) {
    history.push_back({{"first_step", bin.first_step},
                       {"steps", bin.steps},
                       {"duration_ns", whole(bin.duration)},
                       {"waiting_ns", bin.waiting}});
  }
  out["nodes"] = std::move(nodes);
  out["history"] = std::move(history);
}

/// Slices are most of the page, so each is a bare list, in the order that timeline.js unpacks.
report_data timeline_data(const recorded_run& run) {
  report_data slices = report_data::array();
  for (const slice& each : run.timeline.slices()) {
    slices.push_back({each.series, each.thread, static_cast<int>(each.what), each.name,
                      whole(each.start), whole(each.duration), each.step, each.participant});
  }
  report_data marks = report_data::array();
  for (const timeline_mark& each : run.timeline.marks()) {
    marks.push_back({{"series", each.series},
                     {"name", each.name},
                     {"text", each.text},
                     {"time_ns", whole(each.time)}});
  }
  return {{"names", run.timeline.names()},
          {"marks", std::move(marks)},
          {"has_gaps", run.dropped_steps > 0 || run.timeline.left_out() > 0},
          {"slices", std::move(slices)}};
}

/// Only a `<` could end the script element that holds the data, and JSON has one only in strings.
std::string as_script_text(const report_data& data) {
  std::string text;
  for (const char c : data.dump()) c == '<' ? text += "\\u003c" : text += c;
  return text;
}

constexpr std::string_view page_frame =
#include "page.html.inc"
    ;
constexpr std::string_view page_style =
#include "page.css.inc"
    ;
constexpr std::string_view page_code =
#include "elements.js.inc"
#include "heat_map.js.inc"
#include "task_graph.js.inc"
#include "timeline.js.inc"
// Last, as it starts the others.
#include "page.js.inc"
#include "terminal.hpp"
    ;

}  // namespace

std::string report_json(const diagnosis& found, std::size_t top) {
  return json_line(summary_data(found, top));
}

std::string report_page(const diagnosis& found, std::size_t top) {
  report_data all = summary_data(found, top);
  for (std::size_t index = 0; index < found.series.size(); ++index) {
    add_pictures(all["series"][index], *found.series[index].series);
  }
  all["timeline"] = timeline_data(*found.run);

  std::string page(page_frame);
  const auto fill = [&](std::string_view slot, std::string_view content) {
    page.replace(page.find(slot), slot.size(), content);
  };
  fill("/* style */", page_style);
  fill("/* code */", page_code);
  fill("/* data */", as_script_text(all));  // last, so that no name is taken for a slot
  return page;
}

}  // namespace lockstep::cli
