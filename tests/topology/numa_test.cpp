// Asks the kernel where threads and pages really are. It needs CPUs on two NUMA nodes, so it runs
// only when asked for, as [numa]. numa_guest.sh emulates such a machine.

#include <atomic>
#include <fstream>
#include <map>
#include <set>
#include <span>
#include <sstream>

#include <linux/mempolicy.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <lockstep/lockstep.hpp>

#include "cluster/child_process.hpp"
#include "cluster/shared_memory/segment.hpp"
#include "support/catch.hpp"
#include "support/threads.hpp"

namespace lockstep::test {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20;

int running_node() {
  unsigned node = 0;
  getcpu(nullptr, &node);
  return static_cast<int>(node);
}

/// How many of the pages that lie wholly in `bytes` are on each node. -1 stands for no memory yet.
std::map<int, std::size_t> pages_by_node(std::span<const std::byte> bytes) {
  const auto page = static_cast<std::size_t>(getpagesize());
  std::vector<const void*> pages;
  for (std::size_t at = -reinterpret_cast<std::uintptr_t>(bytes.data()) % page;
       at + page <= bytes.size(); at += page) {
    pages.push_back(&bytes[at]);
  }
  std::vector<int> nodes(pages.size());
  if (syscall(SYS_move_pages, 0, pages.size(), pages.data(), nullptr, nodes.data(), 0) != 0) {
    throw std::system_error(errno, std::generic_category(), "move_pages");
  }
  std::map<int, std::size_t> counts;
  for (const int node : nodes) ++counts[std::max(node, -1)];
  return counts;
}

std::set<int> nodes_under(std::span<const std::byte> bytes) {
  std::set<int> nodes;
  for (const auto& [node, pages] : pages_by_node(bytes)) nodes.insert(node);
  return nodes;
}

int node_at(const void* address) {
  int node = -1;
  syscall(SYS_get_mempolicy, &node, nullptr, 0, address, MPOL_F_NODE | MPOL_F_ADDR);
  return node;
}

/// Two CPUs of each of two nodes, in topology order, or none. Containers often forbid the asking.
std::vector<unsigned> cpus_of_two_nodes() {
  const topology machine = topology::this_machine();
  std::map<int, std::vector<unsigned>> by_node;
  std::vector<unsigned> chosen;
  for (const cpu& each : machine.cpus()) {
    std::vector<unsigned>& own = by_node[each.numa_node];
    own.push_back(each.id);
    if (each.numa_node == cpu::none || own.size() != 2 || chosen.size() == 4) continue;
    chosen.insert(chosen.end(), own.begin(), own.end());
  }
  if (chosen.size() == 4 && node_at(&chosen) >= 0) return chosen;
  WARN("skipped: this needs two CPUs on each of two NUMA nodes, and leave to ask where pages are");
  return {};
}

std::vector<int> nodes_of_workers(runtime& rt) {
  std::vector<int> nodes(rt.workers());
  rt.run([&](rank& self) { nodes[self.id()] = running_node(); });
  return nodes;
}

/// Where this process has mapped a process group's file from `offset` on.
const std::byte* mapping_of(const std::string& group, std::size_t offset) {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    void* start = nullptr;
    std::string skipped;
    std::size_t from = 0;
    std::istringstream(line) >> start >> skipped >> skipped >> std::hex >> from;
    if (line.find(group) != std::string::npos && from == offset)
      return static_cast<std::byte*>(start);
  }
  throw error("the group's file is not mapped from " + std::to_string(offset));
}

}  // namespace

TEST_CASE("workers run on the CPUs and nodes that the layout names", "[.numa]") {
  const std::vector<unsigned> cpus = cpus_of_two_nodes();
  if (cpus.empty()) return;
  {
    runtime rt;
    std::vector<int> found(rt.workers());
    std::vector<std::size_t> neighbours(rt.workers());
    rt.run([&](rank& self) {
      found[self.id()] = sched_getcpu();
      neighbours[self.id()] = self.split_by_numa().size();
    });
    const std::vector<int> nodes = nodes_of_workers(rt);
    for (std::size_t worker = 0; worker < rt.workers(); ++worker) {
      CHECK(std::cmp_equal(found[worker], rt.layout().cpus()[worker].id));
      CHECK(nodes[worker] == rt.layout().cpus()[worker].numa_node);
      CHECK(std::cmp_equal(neighbours[worker], std::ranges::count(nodes, nodes[worker])));
    }
  }
  const auto shares_a_node = [&](placement policy) {
    runtime pair({.workers = 2, .placement = policy, .cpus = cpus});
    const std::vector<int> nodes = nodes_of_workers(pair);
    return nodes[0] == nodes[1];
  };
  CHECK_FALSE(shares_a_node(placement::spread));
  // SMT siblings are filled last, whatever the placement.
  if (topology::this_machine().restricted_to(cpus).default_workers() == 4) {
    CHECK(shares_a_node(placement::compact));
  }
}

TEST_CASE("an array's pages lie on the nodes that its placement names", "[.numa]") {
  const std::vector<unsigned> cpus = cpus_of_two_nodes();
  if (cpus.empty()) return;
  runtime rt({.workers = 4, .cpus = cpus});
  const std::vector<int> nodes = nodes_of_workers(rt);
  // Small pages, and huge ones, of which the one in the middle may go either way.
  const auto [size, margin] =
      GENERATE(table<std::size_t, std::size_t>({{mebibyte, 0}, {32 * mebibyte, 2 * mebibyte}}));
  CAPTURE(size);

  const numa_array<std::byte> owned(rt, size);
  CHECK(nodes_under(std::span(owned).first(size / 2 - margin)) == std::set{nodes.front()});
  CHECK(nodes_under(std::span(owned).last(size / 2 - margin)) == std::set{nodes.back()});

  // Nobody goes on before all have a chunk, so each one's first is its own.
  std::atomic<std::size_t> begun = 0;
  std::atomic<std::size_t> at_home = 0;
  rt.for_each(size, [&](range chunk) {
    if (++begun > rt.workers()) return;
    if (node_at(&owned[chunk.start() + margin]) == running_node()) ++at_home;
    eventually([&] { return begun >= rt.workers(); });
  });
  CHECK(at_home == rt.workers());

  const numa_array<std::byte> dealt(rt, size, {.pages = page_placement::interleaved});
  for (const auto half : {std::span(dealt).first(size / 2), std::span(dealt).last(size / 2)}) {
    CHECK(nodes_under(half) == std::set{nodes.front(), nodes.back()});
    auto counts = pages_by_node(half);
    CHECK(counts[nodes.front()] < 2 * counts[nodes.back()]);
    CHECK(counts[nodes.back()] < 2 * counts[nodes.front()]);
  }

  numa_array<std::byte> lazy(rt, size, {.pages = page_placement::on_demand});
  CHECK(nodes_under(lazy) == std::set{-1});
  rt.run([&](rank& self) {
    if (self.id() == 3) std::ranges::fill(lazy, std::byte{1});
  });
  CHECK(nodes_under(lazy) == std::set{nodes.back()});
}

TEST_CASE("a fiber's stack and its mail lie on its worker's node", "[.numa]") {
  const std::vector<unsigned> cpus = cpus_of_two_nodes();
  if (cpus.empty()) return;
  runtime rt({.workers = 4, .cpus = cpus});

  // The later runs take stacks that the earlier ones have used.
  for (const std::size_t ranks : {16U, 16U, 8U, 24U}) {
    CAPTURE(ranks);
    std::vector<int> homes(ranks);
    std::vector<int> stacks(ranks);
    rt.run(ranks, [&](rank& self) {
      homes[self.id()] = running_node();
      stacks[self.id()] = node_at(__builtin_frame_address(0));
    });
    CHECK(homes.front() != homes.back());
    CHECK(stacks == homes);
  }

  const std::vector<std::byte> letter(8 * mebibyte);
  std::atomic<std::size_t> local_mail = 0;
  rt.run(8, [&](rank& self) {
    mailbox<std::span<const std::byte>> mail(self);
    mail.send((self.id() + 4) % 8, letter);
    self.sync();
    if (nodes_under(mail[0]) == std::set{running_node()}) ++local_mail;
  });
  CHECK(local_mail == 8);
}

TEST_CASE("a process's port lies on the node where it joined", "[.numa]") {
  using namespace detail::shm;
  const std::vector<unsigned> cpus = cpus_of_two_nodes();
  if (cpus.empty()) return;
  const std::string name = "numa-test-" + std::to_string(getpid());
  child_process other([&] {
    confine_to(cpus.back());
    process_group group(name, 1, 2);
    const int node = running_node();
    return std::to_string(group.broadcast(node, 1));
  });
  std::array<int, 2> homes{};
  std::array<std::set<int>, 2> ports;
  on_threads(1, [&](std::size_t) {
    confine_to(cpus.front());
    process_group group(name, 0, 2);
    homes = {running_node(), group.broadcast(0, 1)};
    const std::byte* const storey =
        mapping_of(name, lobby_bytes + storey_of_port(0) * 2 * port_bytes);
    for (const std::size_t id : {0U, 1U}) {
      const std::byte* const head = storey + id * port_bytes;
      ports[id].insert(node_at(head));
      for (std::size_t at = port_head_bytes; at < port_bytes; at += chunk_bytes) {
        ports[id].insert(node_at(head + at));
      }
    }
  });
  CHECK(other.result() == std::to_string(homes[1]));
  CHECK(homes[0] != homes[1]);
  CHECK(ports[0] == std::set{homes[0]});
  CHECK(ports[1] == std::set{homes[1]});
}

}  // namespace lockstep::test
