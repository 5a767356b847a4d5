// Does one thing under LOCKSTEP_TUNING, which a process reads only once, and prints what it saw.

#include <atomic>
#include <bit>
#include <cstdint>
#include <iostream>
#include <string_view>
#include <vector>

#include <lockstep/barrier.hpp>
#include <lockstep/dynamic_barrier.hpp>
#include <lockstep/runtime.hpp>

namespace {

using lockstep::detail::crowding;

/// How often a waiter looks before it would sleep, if the wait ends at the 100,000th look.
int looks_before_sleep(crowding crowd) {
  int looks = 0;
  lockstep::detail::linger([&] { return ++looks == 100'000; }, crowd);
  return looks;
}

/// In a small all-reduce both workers add up everything, and in a large one each does half.
int additions_for(int items) {
  lockstep::runtime rt({.workers = 2});
  std::atomic<int> additions = 0;
  rt.run([&](lockstep::rank& self) {
    std::vector<int> values(static_cast<std::size_t>(items));
    self.all_reduce(std::span(values), [&](int a, int b) { return ++additions, a + b; });
  });
  return additions;
}

/// Of sums that would change with the order of addition.
std::uint64_t digest_of_sums() {
  lockstep::runtime rt({.workers = 3});
  std::uint64_t digest = 0;
  rt.run(7, [&](lockstep::rank& self) {
    for (const std::size_t items : {1U, 30U, 700U, 5000U}) {
      std::vector<float> values(items);
      for (std::size_t i = 0; i < items; ++i) {
        values[i] = 1e3F / static_cast<float>(1 + (i + 31 * self.id()) % 97);
      }
      self.all_reduce(std::span(values), lockstep::sum);
      self.async().all_reduce(std::span(values), lockstep::sum).wait();
      if (self.id() != 0) continue;
      for (const float value : values) digest = digest * 31 + std::bit_cast<std::uint32_t>(value);
    }
  });
  return digest;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string_view what = argc > 1 ? argv[1] : "";
  if (what == "spins") std::cout << looks_before_sleep(crowding::none);
  if (what == "yields") std::cout << looks_before_sleep(crowding::shared_cores);
  if (what == "additions") std::cout << additions_for(1024);
  if (what == "digest") std::cout << digest_of_sums();
  if (what == "barrier") lockstep::barrier<>(1).arrive_and_wait();
  if (what == "dynamic_barrier") lockstep::dynamic_barrier().join("one").arrive_and_wait();
  return 0;
} catch (const std::exception& failure) {
  std::cerr << failure.what();
  return 1;
}
