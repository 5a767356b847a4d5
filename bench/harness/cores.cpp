#include "harness/cores.hpp"

#include <algorithm>
#include <atomic>
#include <thread>
#include <vector>

#include <lockstep/layout.hpp>

#include "harness/race.hpp"

namespace lockstep::bench {

std::span<const unsigned> usable_cores() {
  static const std::vector<unsigned> ids = [] {
    const layout places(topology::this_machine());
    std::vector<unsigned> found;
    for (const cpu& each : places.cpus()) found.push_back(each.id);
    return found;
  }();
  return ids;
}

core_pin::core_pin(std::size_t index) : before_() {
  sched_getaffinity(0, sizeof before_, &before_);
  cpu_set_t one{};
  CPU_SET(usable_cores()[index % usable_cores().size()], &one);
  sched_setaffinity(0, sizeof one, &one);
}

core_pin::~core_pin() { sched_setaffinity(0, sizeof before_, &before_); }

void on_pinned_threads(std::size_t threads, const std::function<void(std::size_t)>& body) {
  std::vector<std::jthread> running;
  running.reserve(threads);
  for (std::size_t index = 0; index < threads; ++index) {
    running.emplace_back([&body, index] {
      const core_pin pin(index);
      body(index);
    });
  }
}

double round_trip_seconds() {
  if (usable_cores().size() < 2) return 0;
  constexpr int volleys = 5;
  constexpr int trips = 400;
  alignas(128) std::atomic<int> ball = 0;
  std::vector<double> times;
  on_pinned_threads(2, [&](std::size_t index) {
    int due = static_cast<int>(index);
    for (int volley = 0; volley < volleys; ++volley) {
      const double time = seconds_for([&] {
        for (int trip = 0; trip < trips; ++trip, due += 2) {
          // A failed exchange also takes the line, so each hit is one transfer and not two.
          for (int seen = due; !ball.compare_exchange_weak(seen, due + 1);) seen = due;
        }
      });
      if (index == 0) times.push_back(time / trips);
    }
  });
  std::ranges::sort(times);
  return times[volleys / 2];
}

distance distance_between(double before, double after) {
  const auto classify = [](double seconds) {
    if (seconds == 0) return distance::near;
    if (seconds < 35e-9) return distance::siblings;
    return seconds < 150e-9 ? distance::near : distance::far;
  };
  return classify(before) == classify(after) ? classify(before) : distance::moving;
}

}  // namespace lockstep::bench
