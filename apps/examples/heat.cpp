// The heat equation on the unit square with cold edges. Each rank holds a strip of rows between two
// halo rows, into which its neighbours put their edge rows. sin(πx) sin(πy) decays as exp(-2π²t).

#include <cmath>
#include <numbers>
#include <utility>

#include "example.hpp"

namespace {

constexpr std::size_t side = 128;  // interior points
constexpr std::size_t width = side + 2;
constexpr std::size_t ranks = 8;
constexpr std::size_t rows = side / ranks;
constexpr int steps = 1000;
constexpr double spacing = 1.0 / (side + 1);
constexpr double courant = 0.2;  // the time step over the spacing squared; stable below 1/4

double exact(std::size_t row, std::size_t column, int step) {
  using std::numbers::pi;
  const double time = step * courant * spacing * spacing;
  return std::sin(pi * static_cast<double>(row) * spacing) *
         std::sin(pi * static_cast<double>(column) * spacing) * std::exp(-2 * pi * pi * time);
}

// Returns the largest error.
double diffuse(lockstep::rank& self) {
  lockstep::distributed_array<double> even(self, (rows + 2) * width), odd(self, even.size());
  auto *now = &even, *next = &odd;
  const auto for_each_point = [&](auto visit) {
    for (std::size_t row = 1; row <= rows; ++row) {
      for (std::size_t column = 1; column <= side; ++column) {
        visit(row * width + column, self.id() * rows + row, column);
      }
    }
  };
  for_each_point([&](auto i, auto row, auto column) { even[i] = exact(row, column, 0); });

  for (int step = 0; step < steps; ++step, std::swap(now, next)) {
    auto& u = *now;
    if (self.id() > 0) u.put(self.id() - 1, (rows + 1) * width, std::span(&u[width], width));
    if (self.id() + 1 < ranks) u.put(self.id() + 1, 0, std::span(&u[rows * width], width));
    self.sync();
    for_each_point([&](auto i, auto, auto) {
      (*next)[i] = u[i] + courant * (u[i - 1] + u[i + 1] + u[i - width] + u[i + width] - 4 * u[i]);
    });
  }

  double error = 0;
  for_each_point([&](auto i, auto row, auto column) {
    error = lockstep::max(error, std::abs((*now)[i] - exact(row, column, steps)));
  });
  return self.all_reduce(error, lockstep::max);
}

bool heat(lockstep::runtime& rt) {
  double error = 0;
  rt.run(ranks, [&](lockstep::rank& self) {
    const double largest = diffuse(self);
    if (self.id() == 0) error = largest;
  });
  std::printf("largest error after %d steps: %.17g\n", steps, error);
  return error < 1e-4;
}

}  // namespace

int main(int argc, char** argv) { return run_example(argc, argv, heat); }
