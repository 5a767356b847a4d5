#include <algorithm>
#include <cstdio>
#include <memory>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <lockstep/device.hpp>
#include <lockstep/device_check.hpp>
#include <lockstep/layout.hpp>

#include "commands.hpp"
#include "terminal.hpp"

namespace lockstep::cli {
namespace {

using json = nlohmann::ordered_json;
using verdict = device_check::verdict;

struct devices_flags {
  std::vector<std::string> ids;  ///< Empty for all.
  bool check = false;
};

/// The next device of the same plug-in, so that peer copies are tried, or else of any.
const device_info& partner_of(const std::vector<device_info>& all, std::size_t index) {
  for (std::size_t step = 1; step < all.size(); ++step) {
    const device_info& other = all[(index + step) % all.size()];
    if (other.plugin == all[index].plugin) return other;
  }
  return all[(index + 1) % all.size()];
}

std::vector<device_check> check_one(const device_info& subject, const device_info& partner) {
  const progress_note note("Checking " + subject.id);
  try {
    return check_device(device(subject.id), device(partner.id));
  } catch (const device_error& failure) {
    return {{"opening", verdict::failed, failure.what()}};
  }
}

const char* name_of(verdict outcome) {
  if (outcome == verdict::passed) return "passed";
  return outcome == verdict::failed ? "failed" : "skipped";
}

json json_of(const device_info& info, const std::vector<std::size_t>& near) {
  const auto or_null = [](const std::string& text) { return text.empty() ? json() : json(text); };
  return {{"id", info.id},
          {"plugin", info.plugin},
          {"name", info.name},
          {"pci_address", or_null(info.pci_address)},
          {"language", or_null(info.language)},
          {"memory_bytes", info.memory_bytes},
          {"largest_allocation", info.largest_allocation},
          {"compute_units", info.compute_units},
          {"largest_group", info.largest_group},
          {"has_double", info.has_double},
          {"nearest_workers", near}};
}

void print_device(const device_info& info, const std::vector<std::size_t>& near) {
  fmt::print("{:<10}{}, {:.1f} GiB, {}{}\n", info.id + " ", info.name,
             static_cast<double>(info.memory_bytes) / (1 << 30),
             counted(info.compute_units, "compute unit", "compute units"),
             info.pci_address.empty()
                 ? ""
                 : fmt::format(", at {} near {}", info.pci_address, number_list("worker", near)));
}

void run_devices(const shared_flags& shared, const devices_flags& flags) {
  const runtime_options options = shared.runtime_options();
  const layout places(options.topology ? *options.topology : topology::this_machine(),
                      options.workers, options.placement);
  device_list found = flags.ids.empty() ? list_devices() : device_list();
  for (const std::string& id : flags.ids) found.devices.push_back(device(id).info());

  json report{{"devices", json::array()}, {"unusable", json::array()}};
  std::size_t failures = 0;
  for (std::size_t index = 0; index < found.devices.size(); ++index) {
    const device_info& info = found.devices[index];
    const std::vector<std::size_t> near = nearest_workers(places, info);
    json& entry = report["devices"].emplace_back(json_of(info, near));
    if (!shared.json) print_device(info, near);
    if (!flags.check) continue;

    std::fflush(stdout);  // a driver may crash
    for (const auto& [name, outcome, reason] : check_one(info, partner_of(found.devices, index))) {
      if (outcome == verdict::failed) ++failures;
      entry["checks"].push_back({{"name", name}, {"result", name_of(outcome)}, {"reason", reason}});
      if (shared.json) continue;
      fmt::print("  {:<8}{}{}{}\n", name_of(outcome), name, reason.empty() ? "" : ": ", reason);
    }
  }
  if (found.devices.empty() && !shared.json) fmt::print("No devices.\n");
  for (const auto& [path, reason] : found.unusable) {
    report["unusable"].push_back({{"path", path}, {"reason", reason}});
    if (!shared.json) fmt::print("\nUnusable: {}\n  {}\n", path, reason);
  }
  if (shared.json) fmt::print("{}", json_line(report));

  std::fflush(stdout);
  if (failures > 0) throw error(counted(failures, "check", "checks") + " failed");
  if (flags.check && found.devices.empty()) throw error("there is no device to check");
}

}  // namespace

command devices_command() {
  const auto flags = std::make_shared<devices_flags>();
  return {
      .name = "devices",
      .purpose = "List devices, and why a plug-in is unusable",
      .example = "lockstep devices --check opencl:0",
      .flags = {{"DEVICE", "", "Only these, such as cuda:0 (default: all)",
                 [flags](const std::string& id) { flags->ids.push_back(id); }, flag::takes::words},
                switch_flag("--check", flags->check, true, "Run the conformance suite on each")},
      .run = [flags](const shared_flags& shared) { run_devices(shared, *flags); }};
}

}  // namespace lockstep::cli
