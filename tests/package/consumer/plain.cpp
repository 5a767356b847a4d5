#include <lockstep/lockstep.hpp>

int main() {  // NOLINT(bugprone-exception-escape): an exception fails the test
  lockstep::runtime rt({.workers = 4});
  lockstep::numa_array<double> values(rt, 1000);

  lockstep::superstep step(rt);
  auto fill = step.for_each("fill", values.size(), [&](lockstep::range r) {
    for (std::size_t i : r) values[i] += 1;
  });
  auto total = step.reduce("total", values.size(), 0.0, lockstep::sum, [&](lockstep::range r) {
    double part = 0;
    for (std::size_t i : r) part += values[i];
    return part;
  });
  total.after(fill);
  const auto outcome = step.run_until([&] { return total.value() >= 3000; }, 100);

  lockstep::barrier<> gate(4);
  double ranks = 0;
  rt.run(4, [&](lockstep::rank& self) {
    gate.arrive_and_wait();
    const double all = self.all_reduce(1.0, lockstep::sum);
    if (self.id() == 0) ranks = all;
  });
  return outcome.steps == 3 && ranks == 4 ? 0 : 1;
}
