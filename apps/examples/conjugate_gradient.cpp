// Solves Poisson's equation on a square by conjugate gradients. An iteration is one superstep of
// three loops, and the answer has the same bits on any number of workers.
//
//   conjugate_gradient [SIDE [WORKERS]]

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <exception>

#include <lockstep/lockstep.hpp>

namespace {

using lockstep::range;
using vector = lockstep::numa_array<double>;

// Row i of the five-point Laplacian, times v.
double laplacian(const vector& v, std::size_t side, std::size_t i) {
  const std::size_t column = i % side;
  return 4 * v[i] - (column > 0 ? v[i - 1] : 0) - (column + 1 < side ? v[i + 1] : 0) -
         (i >= side ? v[i - side] : 0) - (i + side < v.size() ? v[i + side] : 0);
}

// The problem is made from this solution, so that the answer can be checked.
double solution(std::size_t i) { return std::sin(static_cast<double>(i)); }

bool solve(std::size_t side, std::size_t workers) {
  lockstep::runtime rt({.workers = workers});
  const std::size_t n = side * side;
  vector x(rt, n), r(rt, n), p(rt, n), q(rt, n);

  rt.for_each(n, [&](range rows) {
    for (std::size_t i : rows) q[i] = solution(i);
  });
  double rr = rt.reduce(n, 0.0, lockstep::sum, [&](range rows) {
    double dot = 0;
    for (std::size_t i : rows) {
      p[i] = r[i] = laplacian(q, side, i);
      dot += r[i] * r[i];
    }
    return dot;
  });

  lockstep::superstep step(rt);
  auto pq = step.reduce("multiply", n, 0.0, lockstep::sum, [&](range rows) {
    double dot = 0;
    for (std::size_t i : rows) {
      q[i] = laplacian(p, side, i);
      dot += p[i] * q[i];
    }
    return dot;
  });
  auto next_rr = step.reduce("advance", n, 0.0, lockstep::sum, [&](range rows) {
    const double alpha = rr / pq.value();
    double dot = 0;
    for (std::size_t i : rows) {
      x[i] += alpha * p[i];
      r[i] -= alpha * q[i];
      dot += r[i] * r[i];
    }
    return dot;
  });
  auto turn = step.for_each("turn", n, [&](range rows) {
    const double beta = next_rr.value() / rr;
    for (std::size_t i : rows) p[i] = r[i] + beta * p[i];
  });
  next_rr.after(pq);
  turn.after(next_rr);

  const double small_enough = 1e-24 * rr;
  const auto is_solved = [&] { return (rr = next_rr.value()) <= small_enough; };
  const auto outcome = step.run_until(is_solved, /*max_steps=*/10 * side);

  const double error = rt.reduce(n, 0.0, lockstep::max, [&](range rows) {
    double worst = 0;
    for (std::size_t i : rows) worst = lockstep::max(worst, std::abs(x[i] - solution(i)));
    return worst;
  });
  std::printf("%zu unknowns, %zu iterations, largest error %.17g\n", n, outcome.steps, error);
  return outcome.converged && error < 1e-6;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const int side = argc > 1 ? std::atoi(argv[1]) : 100;
    const int workers = argc > 2 ? std::atoi(argv[2]) : 0;
    if (side < 2 || workers < 0) {
      std::fputs("usage: conjugate_gradient [SIDE [WORKERS]], with a side of at least 2\n", stderr);
      return 2;
    }
    return solve(static_cast<std::size_t>(side), static_cast<std::size_t>(workers)) ? 0 : 1;
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return 1;
  }
}
