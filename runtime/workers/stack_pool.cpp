#include "workers/stack_pool.hpp"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <iterator>
#include <new>
#include <string>
#include <system_error>

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <lockstep/error.hpp>

namespace lockstep::detail {
namespace {

// A multiple of every page size, and large enough that a frame with an array does not leap it.
constexpr std::size_t guard_size = std::size_t{64} << 10;
constexpr std::size_t smallest_stack = std::size_t{16} << 10;
constexpr std::size_t largest_stack = std::size_t{1} << 30;
constexpr std::size_t stagger_room = 4096;

// A stack and its guard are two mappings. A process that has used all of its own cannot even
// allocate memory, so some are left over.
void check_mappings(std::size_t stacks) {
  constexpr std::size_t spare = 1000;
  std::size_t limit = 0;
  if (stacks < spare / 4 || !(std::ifstream("/proc/sys/vm/max_map_count") >> limit)) return;
  std::ifstream maps("/proc/self/maps");
  const auto used = static_cast<std::size_t>(std::count(std::istreambuf_iterator(maps), {}, '\n'));
  const std::size_t room = (limit - std::min(limit, used + spare)) / 2;
  if (stacks <= room) return;
  throw error("there is room for " + std::to_string(room) + " more fiber stacks, not " +
              std::to_string(stacks) +
              ": each takes two memory mappings, and vm.max_map_count is " + std::to_string(limit) +
              "; use fewer ranks, or raise it with `sysctl vm.max_map_count=" +
              std::to_string(used + 2 * (spare + stacks)) + "`");
}

[[noreturn]] void refuse(std::size_t count, std::size_t size, int cause) {
  throw error(
      "cannot map " + std::to_string(count) + " fiber stacks of " + std::to_string(size >> 10) +
      " KiB (" + std::generic_category().message(cause) +
      "); use fewer ranks or a smaller stack_size, or raise `ulimit -v` or vm.max_map_count");
}

}  // namespace

void stack::unmap::operator()(std::byte* bottom) const noexcept {
  munmap(bottom - guard_size, guard_size + size);
}

void stack::bring_near() noexcept {
  unsigned here = 0;
  if (getcpu(nullptr, &here) != 0) return;
  if (numa_node_ && numa_node_ != here) madvise(bottom(), size(), MADV_DONTNEED);
  numa_node_ = here;
}

void stack_pool::check_size(std::size_t usable_bytes) {
  if (usable_bytes < smallest_stack || usable_bytes > largest_stack) {
    throw error("stack_size is " + std::to_string(usable_bytes) +
                " bytes; it must be from 16 KiB to 1 GiB");
  }
}

void stack_pool::grow(std::size_t count) {
  check_mappings(count);
  const std::size_t stride = guard_size + size_;
  if (count > PTRDIFF_MAX / stride) refuse(count, size_, ENOMEM);
  free_.reserve(free_.size() + count);
  void* const slab = mmap(nullptr, count * stride, PROT_NONE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (slab == MAP_FAILED) refuse(count, size_, errno);
  madvise(slab, count * stride, MADV_NOHUGEPAGE);

  auto* const start = static_cast<std::byte*>(slab);
  for (std::size_t i = 0; i < count; ++i) {
    std::byte* const bottom = start + i * stride + guard_size;
    if (mprotect(bottom, size_, PROT_READ | PROT_WRITE) != 0) {
      const int cause = errno;
      free_.clear();
      munmap(start + i * stride, (count - i) * stride);
      refuse(count, size_, cause);
    }
    free_.emplace_back(bottom, size_);
  }
}

std::vector<stack> stack_pool::take(std::size_t count, std::size_t usable_bytes) {
  const std::lock_guard lock(mutex_);
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t size = (usable_bytes + stagger_room + page - 1) / page * page;
  if (size != size_) free_.clear();
  size_ = size;
  if (count > free_.size()) grow(count - free_.size());

  // In address order, so that a run like the last finds each stack on the same worker and node.
  const auto first = free_.end() - static_cast<std::ptrdiff_t>(count);
  std::vector<stack> taken(std::make_move_iterator(first), std::make_move_iterator(free_.end()));
  free_.erase(first, free_.end());
  std::ranges::sort(taken, {}, &stack::bottom);
  return taken;
}

void stack_pool::give_back(stack used) noexcept {
  const std::lock_guard lock(mutex_);
  try {
    if (used.size() == size_) free_.push_back(std::move(used));
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): it is unmapped instead
  }
}

}  // namespace lockstep::detail
