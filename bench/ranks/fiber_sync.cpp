#include <barrier>
#include <memory>
#include <vector>

#include <boost/fiber/barrier.hpp>
#include <boost/fiber/fiber.hpp>
#include <boost/fiber/operations.hpp>

#include <lockstep/lockstep.hpp>

#include "harness/cores.hpp"
#include "races.hpp"

namespace lockstep::bench {
namespace {

// Participant 0 times the crossings between two others, which hold everyone inside the timing.
template <class Cross>
void cross_often(std::size_t id, int crossings, double& seconds, const Cross& cross) {
  cross();
  cross();
  const double time = seconds_for([&] {
    for (int i = 0; i < crossings; ++i) cross();
  });
  cross();
  if (id == 0) seconds = time / crossings;
}

double with_ranks(runtime& rt, std::size_t ranks, int crossings) {
  double seconds = 0;
  rt.run(ranks,
         [&](rank& self) { cross_often(self.id(), crossings, seconds, [&] { self.sync(); }); });
  return seconds;
}

template <class Cross>
double with_boost_fibers(std::size_t count, const Cross& cross) {
  const std::size_t threads = usable_cores().size();
  double seconds = 0;
  on_pinned_threads(threads, [&](std::size_t thread) {
    std::vector<boost::fibers::fiber> fibers;
    for (const std::size_t id : even_part(count, threads, thread)) {
      fibers.emplace_back([&, id] { cross_often(id, 40, seconds, cross); });
    }
    for (auto& each : fibers) each.join();
  });
  return seconds;
}

double with_threads(std::size_t count) {
  std::barrier<> gate(static_cast<std::ptrdiff_t>(count));
  double seconds = 0;
  on_pinned_threads(count, [&](std::size_t id) {
    cross_often(id, 10, seconds, [&] { gate.arrive_and_wait(); });
  });
  return seconds;
}

}  // namespace

race thousand_ranks() {
  constexpr std::size_t count = 1000;
  const auto boost_barrier = [] {
    boost::fibers::barrier gate(count);
    return with_boost_fibers(count, [&] { gate.wait(); });
  };
  const auto boost_yield = [] {
    return with_boost_fibers(count, [] { boost::this_fiber::yield(); });
  };
  return {
      "sync of 1000 ranks",
      [=] {
        return std::vector<contender>{
            {"ranks", [rt = std::make_shared<runtime>()] { return with_ranks(*rt, count, 200); }},
            {"boost::fibers::barrier", boost_barrier, "", 2.5},
            {"Boost.Fiber's yield, no barrier", boost_yield},
            {"threads at std::barrier", [] { return with_threads(count); }, "", 20}};
      },
      15};
}

race cost_per_rank() {
  return {"sync, for each rank",
          [] {
            const auto rt = std::make_shared<runtime>();
            return std::vector<contender>{
                {"10,000 ranks", [rt] { return with_ranks(*rt, 10'000, 30) / 10'000; }},
                {"1,000 ranks", [rt] { return with_ranks(*rt, 1000, 300) / 1000; }, "", 0.5}};
          },
          15};
}

}  // namespace lockstep::bench
