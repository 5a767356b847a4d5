#include <algorithm>
#include <memory>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "figures.hpp"
#include "launch.hpp"
#include "output_file.hpp"
#include "probe/findings.hpp"
#include "terminal.hpp"

namespace lockstep::cli {
namespace {

using json = nlohmann::ordered_json;

struct probe_flags {
  std::optional<std::string> save;
  std::optional<std::size_t> bytes;
  bool devices = true;
};

json json_of(const latency_map& map, const layout& places) {
  json all{{"groups", json::array()}, {"pairs", json::array()}};
  for (const core_group& group : map.groups) {
    all["groups"].push_back({{"name", group.name},
                             {"first_worker", group.workers.start()},
                             {"workers", group.workers.size()}});
  }
  for (const core_pair& pair : map.pairs) {
    all["pairs"].push_back({{"workers", {pair.first, pair.second}},
                            {"cpus", {places.cpus()[pair.first].id, places.cpus()[pair.second].id}},
                            {"distance", pair.distance},
                            {"ns", pair.nanoseconds}});
  }
  return all;
}

json json_of(const device_link& link) {
  if (!link.failure.empty()) {
    return {{"id", link.info.id}, {"name", link.info.name}, {"failure", link.failure}};
  }
  return {{"id", link.info.id},
          {"name", link.info.name},
          {"bytes", link.bytes},
          {"latency_ns", link.nanoseconds},
          {"to_device_gb_per_s", link.to_device},
          {"from_device_gb_per_s", link.from_device},
          {"to_peers_gb_per_s", link.to_peers}};
}

json json_of(const node_map& map) {
  json links = json::array();
  for (const node_link& link : map.links) {
    links.push_back({{"process", link.process},
                     {"host", link.host},
                     {"latency_ns", link.nanoseconds},
                     {"gb_per_s", link.gigabytes_per_second}});
  }
  return {{"processes", map.processes}, {"host", map.host},
          {"bytes", map.bytes},         {"links", links},
          {"barrier_ns", map.barrier},  {"all_reduce_ns", map.all_reduce}};
}

json json_of(const threshold_evidence& found) {
  json races = json::array();
  for (const auto& [bytes, as_small, as_large] : found.races) {
    races.push_back({{"bytes", bytes}, {"as_small_ns", as_small}, {"as_large_ns", as_large}});
  }
  return {{"yield_ns", found.yield}, {"wake_ns", found.wake}, {"all_reduce", races}};
}

json json_of(const probe_findings& found, const layout& places) {
  const auto& [machine, limits, costs] = found.tuning;
  json all{{"machine", machine},
           {"workers", costs.workers},
           {"pinned", !found.unpinned_reason},
           {"latency", json_of(found.latency, places)},
           {"bandwidth",
            {{"numa_nodes", found.bandwidth.nodes},
             {"bytes", found.bandwidth.bytes},
             {"gb_per_s", found.bandwidth.gigabytes_per_second}}},
           {"devices", found.links ? json::array() : json()},
           {"nodes", found.nodes ? json_of(*found.nodes) : json()},
           {"bsp", {{"g_ns_per_byte", costs.g}, {"l_ns", costs.l}, {"graph_l_ns", costs.graph_l}}},
           {"thresholds",
            {{"spin_ns", limits.spin.count()},
             {"yield_ns", limits.yield.count()},
             {"small_bytes", limits.small_bytes},
             {"chunk_bytes", limits.chunk_bytes}}},
           {"evidence", found.evidence ? json_of(*found.evidence) : json()}};
  if (found.links) {
    for (const device_link& link : *found.links) all["devices"].push_back(json_of(link));
  }
  return all;
}

probe_findings probe(runtime& rt, const probe_flags& flags) {
  constexpr std::size_t largest_copy = std::size_t{64} << 20;
  probe_findings found;
  found.tuning.machine = support::this_machine_name();
  found.unpinned_reason = rt.unpinned_reason();

  progress_note note("Measuring latency between cores");
  found.latency = measure_latency(rt);
  note.replace("Measuring supersteps and collectives...");
  found.tuning.costs = measure_bsp_costs(rt);
  if (rt.workers() > 1) {
    found.evidence = measure_evidence(rt);
    found.tuning.limits = thresholds_from(*found.evidence, found.tuning.costs);
  }
  // After the short measurements, so that freeing the memory cannot disturb them.
  note.replace("Measuring memory...");
  found.bandwidth = measure_bandwidth(rt, flags.bytes);
  // Last, as drivers start threads of their own.
  note.replace("Measuring devices...");
  if (flags.devices) found.links = measure_links(std::min(found.bandwidth.bytes, largest_copy));
  return found;
}

void warn_of_doubts(const probe_findings& found) {
  if (found.unpinned_reason) {
    warn("the workers are not pinned, so the figures belong to no particular cores or nodes");
  }
  const auto slowest = std::ranges::max_element(found.latency.pairs, {}, &core_pair::nanoseconds);
  if (slowest != found.latency.pairs.end() && found.tuning.costs.l > 100 * slowest->nanoseconds) {
    warn(
        fmt::format("a sync took {} where a cache line takes {}, so the cores were not all free; "
                    "probe again when the machine is idle",
                    short_duration(found.tuning.costs.l), short_duration(slowest->nanoseconds)));
  }
}

void run_probe(const shared_flags& shared, const probe_flags& flags) {
  if (flags.save && shared.topology_file) {
    throw usage_error("--save cannot go with --topology: only this machine can be measured");
  }
  std::optional<output_file> saved;
  if (flags.save && is_first_process()) saved.emplace(*flags.save, "--save");
  if (saved && saved->is_standard_output() && shared.json) {
    throw usage_error("--json and --save cannot both write to standard output");
  }

  ignore_runtime_settings();
  std::optional<node_map> nodes;
  if (process_group* const processes = launched_group()) {
    constexpr std::size_t largest_transfer = std::size_t{16} << 20;
    nodes = measure_nodes(*processes,
                          std::min(flags.bytes.value_or(largest_transfer), largest_transfer));
    if (!is_first_process()) return;
  }
  runtime rt(shared.runtime_options());
  probe_findings found = probe(rt, flags);
  found.nodes = std::move(nodes);
  warn_of_doubts(found);
  if (saved) {
    saved->write(support::tuning_text(found.tuning));
    saved->commit();
    if (saved->is_standard_output()) return;
  }
  if (shared.json) {
    // Drivers' names and messages need not be UTF-8.
    fmt::print("{}", json_line(json_of(found, rt.layout())));
    return;
  }
  fmt::print("{}", draw_findings(found, wants_colour()));
  if (flags.save) fmt::print("\nTo use them, set LOCKSTEP_TUNING={}\n", printable(*flags.save));
}

}  // namespace

command probe_command() {
  const auto flags = std::make_shared<probe_flags>();
  return {.name = "probe",
          .purpose = "Measure the links between cores, memory, devices and nodes",
          .example = "lockstep probe --save machine.tuning",
          .flags = {text_flag("--save", "FILE", flags->save, "Write a file for LOCKSTEP_TUNING"),
                    count_flag("--bytes", flags->bytes, 4096, std::uint64_t{1} << 36,
                               "Bytes to read for a bandwidth (default: 256 MiB to 1 GiB)"),
                    switch_flag("--no-devices", flags->devices, false, "Load no device plug-in")},
          .run = [flags](const shared_flags& shared) { run_probe(shared, *flags); }};
}

}  // namespace lockstep::cli
