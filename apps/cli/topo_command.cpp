#include <algorithm>
#include <span>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <lockstep/runtime.hpp>

#include "commands.hpp"
#include "terminal.hpp"

namespace lockstep::cli {
namespace {

using json = nlohmann::ordered_json;

std::string list_cpus(std::span<const cpu> cpus) {
  std::vector<std::size_t> ids;
  for (const cpu& each : cpus) ids.push_back(each.id);
  return number_list("CPU", ids);
}

// A run of single cores takes no lines of its own, so that a large server fits on a screen.
void draw(const layout& places, const domain& part, const std::string& lead,
          const std::string& indent) {
  const range workers = part.workers;
  const auto cpus = places.cpus().subspan(workers.start(), workers.size());
  fmt::print("{}{}: {}{}{}\n", lead, part.name,
             workers.size() == 1
                 ? fmt::format("worker {}", workers.start())
                 : fmt::format("workers {}-{}", workers.start(), workers.stop() - 1),
             part.children.empty() ? "" : " on " + list_cpus(cpus),
             std::ranges::all_of(cpus, &cpu::kind) ? " (efficiency)" : "");

  const auto is_plain_core = [](const domain& child) {
    return child.children.empty() && child.name.starts_with("core");
  };
  if (part.children.size() > 2 && std::ranges::all_of(part.children, is_plain_core)) return;
  for (const domain& child : part.children) {
    const bool is_last = &child == &part.children.back();
    draw(places, child, indent + (is_last ? "└─ " : "├─ "), indent + (is_last ? "   " : "│  "));
  }
}

void print_layout(const layout& places, const std::optional<std::string>& unpinned_reason) {
  const topology& machine = places.machine();
  const topology::part_counts counts = machine.counts();
  fmt::print("Machine  {}, {}, {}, {}, {}\n", counted(counts.packages, "package", "packages"),
             counted(counts.numa_nodes, "NUMA node", "NUMA nodes"),
             counted(counts.l3, "L3 cache", "L3 caches"), counted(counts.cores, "core", "cores"),
             counted(counts.pus, "hardware thread", "hardware threads"));
  const auto quota = machine.quota();
  fmt::print("Usable   {}{}\n", list_cpus(machine.cpus()),
             quota ? fmt::format(", under a quota of {:g} CPUs", *quota) : "");
  fmt::print("Workers  {}, {}\n\n", places.workers(),
             unpinned_reason ? "not pinned: " + *unpinned_reason : "pinned");
  draw(places, places.tree(), "", "");
}

json json_of(const domain& part) {
  json children = json::array();
  for (const domain& child : part.children) children.push_back(json_of(child));
  return {{"name", part.name},
          {"first_worker", part.workers.start()},
          {"workers", part.workers.size()},
          {"children", children}};
}

template <class T>
json or_null(const std::optional<T>& value) {
  return value ? json(*value) : json();
}

void print_layout_json(const layout& places, const std::optional<std::string>& unpinned_reason) {
  const auto index = [](int number) { return number == cpu::none ? json() : json(number); };
  json placed = json::array();
  for (const cpu& each : places.cpus()) {
    placed.push_back({{"cpu", each.id},
                      {"core", index(each.core)},
                      {"l3", index(each.l3)},
                      {"numa_node", index(each.numa_node)},
                      {"package", index(each.package)},
                      {"kind", each.kind}});
  }
  const topology::part_counts counts = places.machine().counts();
  const json all{{"packages", counts.packages},
                 {"numa_nodes", counts.numa_nodes},
                 {"l3", counts.l3},
                 {"cores", counts.cores},
                 {"pus", counts.pus},
                 {"usable_pus", places.machine().cpus().size()},
                 {"quota", or_null(places.machine().quota())},
                 {"workers", places.workers()},
                 {"pinned", !unpinned_reason},
                 {"unpinned_reason", or_null(unpinned_reason)},
                 {"placement", placed},
                 {"tree", json_of(places.tree())}};
  fmt::print("{}", json_line(all));
}

// It starts the workers, because only trying shows whether the system lets them be pinned.
void run_topo(const shared_flags& shared) {
  const runtime rt(shared.runtime_options());
  (shared.json ? print_layout_json : print_layout)(rt.layout(), rt.unpinned_reason());
}

}  // namespace

command topo_command() {
  return {.name = "topo",
          .purpose = "Draw the machine, and where the workers go",
          .example = "lockstep topo --workers 4 --placement spread",
          .run = run_topo};
}

}  // namespace lockstep::cli
