// Reductions against a copy within the device, and staged copies against pinned ones.

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <string>

#include <lockstep/stream.hpp>

#include "device/checks.hpp"
#include "device/conveyor.hpp"
#include "peers.hpp"
#include "trials.hpp"

namespace lockstep::gpu {
namespace {

using detail::checks::downloaded;
using detail::checks::uploaded;

constexpr double target_share = 0.9;

void print_rate(const std::string& name, std::size_t bytes, const pace& found) {
  std::printf("  %-34s%9.1f GB/s", name.c_str(), static_cast<double>(bytes) / found.seconds / 1e9);
}

void print_share(const device& gpu, double share) {
  std::printf("%6.0f%%%s\n", 100 * share, verdict(gpu, share >= target_share));
}

template <class T>
void race_sums(const device& gpu, const char* format, std::size_t bytes, const work& copy) {
  // Whole numbers, so small that each sum is exact in every format. The period fits no vector.
  constexpr std::size_t period = 13;
  const auto multiples = [&](std::size_t factor) {
    std::vector<T> items(bytes / sizeof(T));
    for (std::size_t i = 0; i < items.size(); ++i) {
      items[i] = i < period ? T(static_cast<float>(i * factor)) : items[i - period];
    }
    return items;
  };
  const std::vector<T> terms = multiples(1);
  const device_buffer<T> out(gpu, terms.size());
  std::vector<device_buffer<T>> inputs;
  stream queue(gpu);
  const work add_up = [&](int times) {
    for (int done = 0; done < times; ++done) queue.reduce(inputs, out, sum);
    queue.wait();
  };

  for (const std::size_t count : {2U, 4U, 8U}) {
    while (inputs.size() < count) inputs.push_back(uploaded(gpu, terms));
    const pace found = race({copy, add_up})[1];
    if (!std::ranges::equal(downloaded(queue, out), multiples(count), std::equal_to<float>())) {
      throw error(std::string("a sum of ") + format + " is wrong");
    }
    print_rate("sum of " + std::to_string(count) + " " + format, (count + 1) * bytes, found);
    print_share(gpu, found.ratio * static_cast<double>(count + 1) / 2);
  }
}

}  // namespace

void race_reductions(const device& gpu, std::size_t bytes) {
  const copy_peers peers = copies_for(gpu, bytes);
  std::printf("Reductions of %zu MiB buffers, counting bytes read and written\n", bytes >> 20);
  print_rate(peers.name + " within the device", 2 * bytes, race({peers.within})[0]);
  std::printf("\n");
  race_sums<float>(gpu, "float32", bytes, peers.within);
  race_sums<float16>(gpu, "float16", bytes, peers.within);
  race_sums<bfloat16>(gpu, "bfloat16", bytes, peers.within);
}

// One device is both ends, so its link carries the two directions at once.
void race_staged_copies(const device& gpu, std::size_t bytes) {
  std::vector<std::uint32_t> items(bytes / sizeof(std::uint32_t));
  std::iota(items.begin(), items.end(), 0U);
  const device_buffer<std::uint32_t> target(gpu, items.size());
  const detail::conveyor::move whole{bytes_of(uploaded(gpu, items)), bytes_of(target)};
  detail::conveyor through_host(gpu, detail::conveyor::routes::staged);
  const work staged = [&](int times) {
    for (int done = 0; done < times; ++done) through_host.carry({&whole, 1});
  };

  const copy_peers peers = copies_for(gpu, bytes);
  const std::vector<pace> paces = race({staged, peers.up, peers.down, peers.up_and_down});
  stream reader(gpu);
  if (downloaded(reader, target) != items) throw error("a staged copy is wrong");

  std::printf("Copies of %zu MiB, with pinned memory on the host\n", bytes >> 20);
  const char* const directions[] = {" up", " down", " up and down, each"};
  for (std::size_t i = 0; i < std::size(directions); ++i) {
    print_rate(peers.name + directions[i], bytes, paces[i + 1]);
    std::printf("\n");
  }
  print_rate("staged, against the slower way", bytes, paces[0]);
  print_share(gpu, 1 / std::min(paces[1].ratio, paces[2].ratio));
}

}  // namespace lockstep::gpu
