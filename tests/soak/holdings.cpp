#include "soak/holdings.hpp"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <thread>

#include <malloc.h>
#include <unistd.h>

#include "soak/checks.hpp"
#include "soak/peers.hpp"

namespace lockstep::soak {
namespace {

// malloc counts a thread's cache of small blocks as in use. The C library keeps 40 MiB of stacks,
// and oneTBB's allocator keeps some regions. A leak in one round of a hundred soon exceeds these.
constexpr std::size_t heap_slack = std::size_t{256} << 10;
constexpr std::size_t mapped_slack = std::size_t{64} << 20;
constexpr std::size_t mappings_slack = 32;

std::size_t count_files(const char* folder, const std::string& prefix = {}) {
  return static_cast<std::size_t>(std::ranges::count_if(
      std::filesystem::directory_iterator(folder),
      [&](const auto& entry) { return entry.path().filename().string().starts_with(prefix); }));
}

void expect_within(std::size_t now, std::size_t start, std::size_t slack, const std::string& what) {
  expect(now <= start + slack,
         "leak of " + what + ": from " + std::to_string(start) + " to " + std::to_string(now));
}

}  // namespace

holdings holdings::measure() {
  holdings held;
  for (int tries = 0; (held.threads = count_files("/proc/self/task")) > 1 && tries < 500; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  held.descriptors = count_files("/proc/self/fd");
  held.shm_files = count_files("/dev/shm", shm_prefix());
  std::ifstream maps("/proc/self/maps");
  held.mappings = static_cast<std::size_t>(std::count(std::istreambuf_iterator(maps), {}, '\n'));

  std::size_t pages = 0;
  std::ifstream statm("/proc/self/statm");
  statm >> pages;
  const struct mallinfo2 heap = mallinfo2();
  held.heap_bytes = heap.uordblks + heap.hblkhd;
  held.mapped_bytes = pages * static_cast<std::size_t>(getpagesize()) - heap.arena - heap.hblkhd;
  return held;
}

void holdings::expect_no_leak_since(const holdings& start) const {
  expect_within(threads, start.threads, 0, "threads");
  expect_within(descriptors, start.descriptors, 0, "descriptors");
  expect_within(shm_files, start.shm_files, 0, "shm files");
  expect_within(heap_bytes, start.heap_bytes, heap_slack, "heap bytes");
  expect_within(mappings, start.mappings, mappings_slack, "mappings");
  expect_within(mapped_bytes, start.mapped_bytes, mapped_slack, "mapped bytes");
}

std::string holdings::describe() const {
  return "heap " + std::to_string(heap_bytes >> 10) + " KiB, " +
         std::to_string(mapped_bytes >> 20) + " MiB in " + std::to_string(mappings) +
         " mappings, " + std::to_string(descriptors) + " descriptors";
}

}  // namespace lockstep::soak
