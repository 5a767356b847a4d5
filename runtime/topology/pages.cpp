#include <cerrno>
#include <cstdint>
#include <string>
#include <system_error>

#include <sys/mman.h>

#include <lockstep/detail/pages.hpp>
#include <lockstep/error.hpp>
#include <lockstep/layout.hpp>

#include "topology/cpu_set.hpp"
#include "topology/machine.hpp"

namespace lockstep::detail {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;
constexpr std::size_t smallest_page = 4096;

// Arrays that start at the same offset in a huge page compete for the same cache sets when a loop
// reads them side by side, so each starts a few lines in, by an amount drawn from its address.
constexpr std::size_t stagger_step = 128;
constexpr std::size_t stagger_choices = 256;

std::size_t stagger_for(std::uintptr_t address) {
  constexpr std::uint64_t golden_ratio = 0x9E37'79B9'7F4A'7C15;
  return ((address / huge_page) * golden_ratio >> 32) % stagger_choices * stagger_step;
}

std::size_t round_up(std::size_t value, std::size_t step) {
  return (value + step - 1) / step * step;
}

cpu_set numa_nodes_of(const layout& workers) {
  cpu_set nodes;
  for (const cpu& each : workers.cpus()) {
    if (each.numa_node != cpu::none) nodes.add(static_cast<unsigned>(each.numa_node));
  }
  return nodes;
}

}  // namespace

pages::pages(std::size_t bytes, const layout& workers, bool interleave) {
  if (bytes == 0) return;
  const cpu_set nodes = numa_nodes_of(workers);
  // A huge page lies on one node, so it is used once every node's share fills at least one.
  const bool is_huge = bytes >= huge_page * (nodes.size() > 1 ? nodes.size() : 1);
  const std::size_t room = is_huge ? huge_page + stagger_step * stagger_choices : 0;

  void* mapping =
      mmap(nullptr, bytes + room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) {
    throw error("cannot allocate " + std::to_string(bytes) +
                " bytes: " + std::generic_category().message(errno));
  }
  mapping_ = mapping;
  mapped_bytes_ = bytes + room;
  data_ = static_cast<std::byte*>(mapping);

  if (is_huge) {
    const auto address = reinterpret_cast<std::uintptr_t>(mapping);
    data_ += round_up(address, huge_page) - address;
    const std::size_t stagger = stagger_for(address);
    madvise(data_, stagger + bytes, MADV_HUGEPAGE);
    data_ += stagger;
  }
  // A refusal leaves first touch in force, which is slower at worst.
  if (interleave && nodes.size() > 1 && workers.machine().is_this_machine()) {
    hwloc_set_area_membind(machine::of(workers.machine()).hwloc.get(), mapping_, mapped_bytes_,
                           nodes.get(), HWLOC_MEMBIND_INTERLEAVE, HWLOC_MEMBIND_BYNODESET);
  }
}

pages::~pages() {
  if (mapping_ != nullptr) munmap(mapping_, mapped_bytes_);
}

void pages::touch(std::size_t start, std::size_t stop) const noexcept {
  volatile std::byte* const bytes = data_;
  for (std::size_t at = start; at < stop; at += smallest_page) bytes[at] = std::byte{0};
  if (start < stop) bytes[stop - 1] = std::byte{0};
}

}  // namespace lockstep::detail
