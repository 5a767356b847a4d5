// An evolution strategy. Each rank tries one random step, forwards and backwards, and all move by
// the steps' mean, weighted by how much each one helped. It finds the lowest point of a bowl.

#include <array>
#include <cmath>
#include <random>

#include "example.hpp"

namespace {

constexpr std::size_t dimensions = 8;
constexpr std::size_t population = 64;
constexpr int generations = 300;
using point = std::array<double, dimensions>;

// Lowest at (0, 1, 2, ...), and steeper along each axis than the last.
double cost(const point& x) {
  double total = 0;
  for (std::size_t i = 0; i < dimensions; ++i) {
    const auto axis = static_cast<double>(i);
    total += (1 + axis) * (x[i] - axis) * (x[i] - axis);
  }
  return total;
}

point moved(point x, double distance, const point& direction) {
  for (std::size_t i = 0; i < dimensions; ++i) x[i] += distance * direction[i];
  return x;
}

point optimise(lockstep::rank& self) {
  constexpr double radius = 0.1;
  constexpr double learning_rate = 0.04;
  std::mt19937_64 random(self.id());  // seeded by the rank, so the workers do not matter
  std::normal_distribution<double> normal;
  const auto add = [](const point& a, const point& b) { return moved(a, 1, b); };

  point x{};
  for (int generation = 0; generation < generations; ++generation) {
    point step{};
    for (double& each : step) each = normal(random);
    const double slope =
        (cost(moved(x, radius, step)) - cost(moved(x, -radius, step))) / (2 * radius);
    x = moved(x, -learning_rate / population, self.all_reduce(moved({}, slope, step), add));
  }
  return x;
}

bool evolution(lockstep::runtime& rt) {
  point best{};
  rt.run(population, [&](lockstep::rank& self) {
    const point found = optimise(self);
    if (self.id() == 0) best = found;
  });
  std::printf("cost after %d generations: %.17g\n", generations, cost(best));
  return cost(best) < 1e-12;
}

}  // namespace

int main(int argc, char** argv) { return run_example(argc, argv, evolution); }
