#include "topology/affinity.hpp"

#include <algorithm>
#include <cerrno>
#include <thread>
#include <vector>

#include <sched.h>

#include "topology/machine.hpp"
#include "topology/unpinned.hpp"

namespace lockstep::detail {
namespace {

// The mask saved by this thread's outermost pin.
constinit thread_local const cpu_set* mask_before_pinning = nullptr;

// Asks the kernel directly, because a small barrier should not have to load a topology.
cpu_set current_mask() {
  constexpr std::size_t most_sets = 1024;  // a million CPUs
  cpu_set result;
  for (std::size_t sets = 1; sets <= most_sets; sets *= 2) {
    std::vector<cpu_set_t> mask(sets);
    const std::size_t bytes = sets * sizeof(cpu_set_t);
    if (sched_getaffinity(0, bytes, mask.data()) == 0) {
      int left = CPU_COUNT_S(bytes, mask.data());
      for (unsigned id = 0; left > 0; ++id) {
        if (!CPU_ISSET_S(id, bytes, mask.data())) continue;
        result.add(id);
        --left;
      }
      return result;
    }
    if (errno != EINVAL) break;
  }
  for (unsigned id = 0; id < std::max(1U, std::thread::hardware_concurrency()); ++id) {
    result.add(id);
  }
  return result;
}

void set_mask(const cpu_set& cpus) {
  const auto last = static_cast<unsigned>(std::max(0, hwloc_bitmap_last(cpus.get())));
  std::vector<cpu_set_t> mask(last / CPU_SETSIZE + 1);
  const std::size_t bytes = mask.size() * sizeof(cpu_set_t);
  for (unsigned id = 0; id <= last; ++id) {
    if (cpus.contains(id)) CPU_SET_S(id, bytes, mask.data());
  }
  sched_setaffinity(0, bytes, mask.data());
}

// Zero while other static constructors run before this one, which only loses the hint.
const std::size_t cpus_at_start = current_mask().size();

}  // namespace

cpu_set inherited_mask() {
  if (mask_before_pinning == nullptr) return current_mask();
  cpu_set copy;
  copy.add(*mask_before_pinning);
  return copy;
}

std::size_t program_cpu_count() { return std::max(cpus_at_start, inherited_mask().size()); }

void unpinned(function_ref<void()> body) {
  if (mask_before_pinning == nullptr) return body();
  const cpu_set pinned = current_mask();
  set_mask(*mask_before_pinning);
  try {
    body();
  } catch (...) {
    set_mask(pinned);
    throw;
  }
  set_mask(pinned);
}

scoped_pin::scoped_pin(const topology& machine, const cpu_set& cpus)
    : hwloc_(machine::of(machine).hwloc.get()), before_(current_mask()) {
  if (hwloc_set_cpubind(hwloc_, cpus.get(), HWLOC_CPUBIND_THREAD) != 0) {
    refusal_ = {errno, std::generic_category()};
  } else if (mask_before_pinning == nullptr) {
    mask_before_pinning = &before_;
  }
}

scoped_pin::~scoped_pin() {
  if (refusal_) return;
  hwloc_set_cpubind(hwloc_, before_.get(), HWLOC_CPUBIND_THREAD);
  if (mask_before_pinning == &before_) mask_before_pinning = nullptr;
}

}  // namespace lockstep::detail
