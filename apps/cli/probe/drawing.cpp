// The findings as text. Colour only repeats what the figures say.

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "figures.hpp"
#include "probe/findings.hpp"
#include "probe/timing.hpp"
#include "terminal.hpp"

namespace lockstep::cli {
namespace {

/// A square table, in which a cell of zero was not measured.
struct heat_table {
  std::vector<std::string> rows;
  std::vector<std::string> columns;
  std::vector<std::vector<double>> cells;
  bool more_is_better = false;
};

std::string cell_text(double value) {
  if (value == 0) return "·";
  return value >= 999.5 ? fmt::format("{:.0f}k", value / 1000)
                        : fmt::format("{:.{}f}", value, value < 9.95 ? 1 : 0);
}

/// From blue to red, which it reaches at eight times the best.
std::string shaded(const std::string& text, double times_worse) {
  constexpr std::array<int, 7> shades = {153, 195, 230, 223, 216, 209, 203};
  const double step = std::clamp(2 * std::log2(times_worse), 0.0, 6.0);
  return fmt::format("\x1b[38;5;16;48;5;{}m{}\x1b[0m",
                     shades[static_cast<std::size_t>(std::lround(step))], text);
}

std::string draw_heat(const heat_table& table, bool in_colour) {
  std::size_t label = 0;
  std::size_t width = 4;
  double best = 0;
  const auto times_worse = [&](double value) {
    return table.more_is_better ? best / value : value / best;
  };
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    label = std::max(label, table.rows[row].size());
    width = std::max(width, table.columns[row].size());
    for (const double value : table.cells[row]) {
      if (value > 0 && (best == 0 || times_worse(value) < 1)) best = value;
    }
  }

  std::string text = fmt::format("  {:{}}", "", label);
  for (const std::string& column : table.columns) text += fmt::format(" {:>{}}", column, width);
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    text += fmt::format("\n  {:{}}", table.rows[row], label);
    for (const double value : table.cells[row]) {
      const std::string cell = fmt::format(" {:>{}}", cell_text(value), width);
      text += in_colour && value > 0 ? shaded(cell, times_worse(value)) : cell;
    }
  }
  return text + "\n";
}

heat_table table_of(const latency_map& map) {
  heat_table table;
  for (const core_group& group : map.groups) {
    const std::string numbers = group.name.substr(group.name.rfind(' ') + 1);
    table.rows.push_back(group.name);
    table.columns.push_back(numbers.substr(0, numbers.find('-', 1)));
  }
  table.cells.assign(map.groups.size(), std::vector<double>(map.groups.size()));
  for (const core_pair& pair : map.pairs) {
    std::vector<double> samples;
    for (const core_pair& other : map.pairs) {
      if (other.first_group != pair.first_group || other.second_group != pair.second_group)
        continue;
      samples.push_back(other.nanoseconds);
    }
    table.cells[pair.first_group][pair.second_group] = median_of(samples);
    table.cells[pair.second_group][pair.first_group] = median_of(samples);
  }
  return table;
}

std::string draw_distances(const latency_map& map) {
  std::vector<std::pair<std::string_view, std::vector<double>>> distances;
  for (const core_pair& pair : map.pairs) {
    if (distances.empty() || distances.back().first != pair.distance) {
      distances.emplace_back(pair.distance, std::vector<double>());
    }
    distances.back().second.push_back(pair.nanoseconds);
  }
  double longest = 0;
  for (const auto& [name, samples] : distances) longest = std::max(longest, median_of(samples));

  std::string text;
  for (const auto& [name, samples] : distances) {
    const auto [least, most] = std::ranges::minmax(samples);
    text +=
        fmt::format("  {:<15}{:>8}  {}  {}{}\n", name, short_duration(median_of(samples)),
                    bar(median_of(samples) / longest, 24), counted(samples.size(), "pair", "pairs"),
                    samples.size() == 1
                        ? ""
                        : fmt::format(", {} to {}", short_duration(least), short_duration(most)));
  }
  return text;
}

std::string draw_latency(const latency_map& map, bool in_colour) {
  if (map.pairs.empty()) return "\nLatency between cores takes two workers to measure.\n";
  return "\nLatency between cores: a cache line one way, in ns\n" +
         draw_heat(table_of(map), in_colour) + "\n" + draw_distances(map);
}

std::string draw_bandwidth(const bandwidth_map& map, bool in_colour) {
  heat_table table{{}, {}, map.gigabytes_per_second, true};
  for (const int node : map.nodes) {
    table.rows.push_back(node == cpu::none ? "no node" : fmt::format("node {}", node));
    table.columns.push_back(node == cpu::none ? "none" : std::to_string(node));
  }
  return fmt::format("\nMemory: a row's workers read {} on a column's NUMA node, in GB/s\n{}",
                     byte_size(static_cast<double>(map.bytes)), draw_heat(table, in_colour));
}

std::string draw_links(const std::vector<device_link>& links, bool in_colour) {
  if (links.empty()) return "\nNo devices.\n";
  std::string text =
      fmt::format("\nDevices: copies with pinned memory\n  {:<10}{:>9}{:>12}{:>12}\n", "",
                  "8 bytes", "to it", "from it");
  heat_table peers{.rows = {}, .columns = {}, .cells = {}, .more_is_better = true};
  const auto has_peers = [](const device_link& link) { return !link.to_peers.empty(); };
  for (const device_link& link : links) {
    text += fmt::format("  {:<10}", printable(link.info.id));
    if (!link.failure.empty()) {
      text += fmt::format("failed: {}\n", printable(link.failure));
      continue;
    }
    text += fmt::format("{:>9}{:>7.1f} GB/s{:>7.1f} GB/s  {}\n", short_duration(link.nanoseconds),
                        link.to_device, link.from_device, printable(link.info.name));
    if (!has_peers(link)) continue;
    peers.rows.push_back(printable(link.info.id));
    peers.columns.push_back(peers.rows.back());
    std::vector<double>& row = peers.cells.emplace_back();
    for (const device_link& other : links) {
      if (!has_peers(other)) continue;
      row.push_back(link.to_peers.contains(other.info.id) ? link.to_peers.at(other.info.id) : 0);
    }
  }
  if (peers.rows.empty()) return text;
  return text + "\nBetween devices: from a row to a column, in GB/s\n" +
         draw_heat(peers, in_colour);
}

std::string figure_line(std::string_view name, const std::string& figure, const std::string& note) {
  return fmt::format("  {:<8}{:>15}  {}\n", name, figure, note);
}

std::string draw_costs(const support::bsp_costs& costs) {
  return "\nBSP: a superstep takes w + g·h + l\n" +
         figure_line("g", fmt::format("{:.3g} ns/byte", costs.g),
                     costs.g > 0 ? fmt::format("mail arrives at {:.3g} GB/s a worker", 1 / costs.g)
                                 : "too small to measure") +
         figure_line("l", short_duration(costs.l), "a sync without mail") +
         figure_line("graph l", short_duration(costs.graph_l),
                     "a superstep graph of one empty loop");
}

std::string draw_nodes(const node_map& map) {
  const auto bytes = static_cast<double>(map.bytes);
  std::string text = fmt::format("\nBetween {} processes: from process 0, on {}\n", map.processes,
                                 printable(map.host));
  for (const node_link& link : map.links) {
    text += fmt::format("  to {:<8}{:>12}{:>10.3g} GB/s  on {:.60}\n", link.process,
                        short_duration(link.nanoseconds), link.gigabytes_per_second,
                        printable(link.host));
  }
  return text + figure_line("barrier", short_duration(map.barrier), "among all") +
         figure_line("sum", short_duration(map.all_reduce),
                     fmt::format("an all-reduce of {}, at {:.3g} GB/s", byte_size(bytes),
                                 bytes / map.all_reduce));
}

std::string draw_thresholds(const support::thresholds& limits, const threshold_evidence& found) {
  const support::thresholds usual;
  const auto time = [](std::chrono::nanoseconds span) {
    return short_duration(static_cast<double>(span.count()));
  };
  const auto size = [](std::size_t bytes) { return byte_size(static_cast<double>(bytes)); };
  return "\nThresholds for a tuning file, and their defaults\n" +
         figure_line(
             "spin", time(limits.spin),
             fmt::format("{:<9}a yield takes {}", time(usual.spin), short_duration(found.yield))) +
         figure_line("yield", time(limits.yield),
                     fmt::format("{:<9}waking a sleeper takes {}", time(usual.yield),
                                 short_duration(found.wake))) +
         figure_line("small", size(limits.small_bytes),
                     fmt::format("{:<9}up to here, an all-reduce is quicker with one meeting",
                                 size(usual.small_bytes))) +
         figure_line("chunk", size(limits.chunk_bytes),
                     fmt::format("{:<9}enough to hide a meeting", size(usual.chunk_bytes)));
}

}  // namespace

std::string draw_findings(const probe_findings& found, bool in_colour) {
  return fmt::format("Machine  {}\nWorkers  {}, {}\n", found.tuning.machine,
                     found.tuning.costs.workers,
                     found.unpinned_reason ? "not pinned: " + *found.unpinned_reason : "pinned") +
         draw_latency(found.latency, in_colour) + draw_bandwidth(found.bandwidth, in_colour) +
         (found.links ? draw_links(*found.links, in_colour) : "") +
         (found.nodes ? draw_nodes(*found.nodes) : "") + draw_costs(found.tuning.costs) +
         (found.evidence ? draw_thresholds(found.tuning.limits, *found.evidence) : "");
}

}  // namespace lockstep::cli
