// Every contender runs the same three loops on the same kind of memory.

#include <algorithm>
#include <cmath>
#include <memory>
#include <stdexcept>

#include <fmt/core.h>

#include <lockstep/lockstep.hpp>

#include "harness/openmp_team.hpp"
#include "races.hpp"

namespace lockstep::bench {
namespace {

// The matrix has 4 on its diagonal and -1 at distances 1 and `side`. The search direction has a
// margin of zeros at each end, so the product needs no tests.
class problem {
 public:
  problem(runtime& rt, std::size_t side)
      : side_(side), n_(side * side), x_(rt, n_), r_(rt, n_), q_(rt, n_), p_(rt, n_ + 2 * side) {
    std::ranges::fill(r_, 1.0);
    std::fill_n(p(), n_, 1.0);
  }

  std::size_t size() const { return n_; }

  /// q = A p, and returns p . q.
  [[gnu::always_inline]] double multiply(range rows) {
    const double* p = this->p();
    const double* above = p - side_;
    const double* left = p - 1;
    const double* below = p + side_;
    double* q = q_.data();
    double dot = 0;
#pragma omp simd reduction(+ : dot)
    for (std::size_t i = rows.start(); i < rows.stop(); ++i) {
      q[i] = 4 * p[i] - left[i] - p[i + 1] - above[i] - below[i];
      dot += p[i] * q[i];
    }
    return dot;
  }

  /// Steps along p, and returns r . r.
  [[gnu::always_inline]] double advance(range rows, double alpha) {
    const double* p = this->p();
    const double* q = q_.data();
    double* x = x_.data();
    double* r = r_.data();
    double dot = 0;
#pragma omp simd reduction(+ : dot)
    for (std::size_t i = rows.start(); i < rows.stop(); ++i) {
      x[i] += alpha * p[i];
      r[i] -= alpha * q[i];
      dot += r[i] * r[i];
    }
    return dot;
  }

  [[gnu::always_inline]] void turn(range rows, double beta) {
    double* p = this->p();
    const double* r = r_.data();
#pragma omp simd
    for (std::size_t i = rows.start(); i < rows.stop(); ++i) p[i] = r[i] + beta * p[i];
  }

  double middle() const { return x_[n_ / 2]; }

 private:
  double* p() { return p_.data() + side_; }

  std::size_t side_;
  std::size_t n_;
  numa_array<double> x_, r_, q_, p_;
};

template <std::size_t Grain>
void solve_with_graph(runtime& rt, problem& cg, std::size_t iterations) {
  const chunking chunks{.grain = Grain};
  const std::size_t n = cg.size();
  auto rr = static_cast<double>(n);
  superstep step(rt);
  const auto pq =
      step.reduce("multiply", n, 0.0, sum, [&](range r) { return cg.multiply(r); }, chunks);
  const auto next_rr = step.reduce(
      "advance", n, 0.0, sum, [&](range r) { return cg.advance(r, rr / pq.value()); }, chunks);
  next_rr.after(pq);
  step.for_each(
          "turn", n, [&](range r) { cg.turn(r, next_rr.value() / rr); }, chunks)
      .after(next_rr);
  step.run_until(
      [&] {
        rr = next_rr.value();
        return false;
      },
      iterations);
}

void solve_with_ranks(runtime& rt, problem& cg, std::size_t iterations) {
  rt.run([&](rank& self) {
    const range rows = self.block(cg.size());
    auto rr = static_cast<double>(cg.size());
    for (std::size_t i = 0; i < iterations; ++i) {
      const double pq = self.all_reduce(cg.multiply(rows), sum);
      const double next_rr = self.all_reduce(cg.advance(rows, rr / pq), sum);
      cg.turn(rows, next_rr / rr);
      rr = next_rr;
      self.sync();
    }
  });
}

// One block of rows a thread, which is what `parallel for schedule(static)` compiles to.
void solve_with_openmp(problem& cg, std::size_t iterations) {
  const std::size_t threads = usable_cores().size();
  const auto rows = [&] { return even_part(cg.size(), threads, openmp_team::index()); };
  auto rr = static_cast<double>(cg.size());
  for (std::size_t i = 0; i < iterations; ++i) {
    double pq = 0;
    double next_rr = 0;
#pragma omp parallel reduction(+ : pq)
    pq += cg.multiply(rows());
#pragma omp parallel reduction(+ : next_rr)
    next_rr += cg.advance(rows(), rr / pq);
#pragma omp parallel
    cg.turn(rows(), next_rr / rr);
    rr = next_rr;
  }
}

void solve_serially(problem& cg, std::size_t iterations) {
  const range rows(0, cg.size());
  auto rr = static_cast<double>(cg.size());
  for (std::size_t i = 0; i < iterations; ++i) {
    const double next_rr = cg.advance(rows, rr / cg.multiply(rows));
    cg.turn(rows, next_rr / rr);
    rr = next_rr;
  }
}

std::vector<contender> line_up(std::size_t side) {
  const std::size_t iterations = side <= 100 ? 150 : 10;
  runtime one({.workers = 1});
  problem reference(one, side);
  solve_serially(reference, iterations);

  const auto checked = [=, expected = reference.middle()](const problem& cg, double seconds) {
    if (!(std::abs(cg.middle() - expected) < 1e-6 * expected)) {
      throw std::runtime_error("a solver went astray");
    }
    return seconds / static_cast<double>(iterations);
  };
  const auto ours = [=](void (*solve)(runtime&, problem&, std::size_t)) {
    return [=] {
      runtime rt;
      problem cg(rt, side);
      return checked(cg, seconds_for([&] { solve(rt, cg, iterations); }));
    };
  };
  const auto openmp = [=] {
    std::optional<runtime> rt(std::in_place);
    problem cg(*rt, side);
    rt.reset();
    const openmp_team team(usable_cores().size());
    return checked(cg, seconds_for([&] { solve_with_openmp(cg, iterations); }));
  };
  return {{"superstep, grain 1000", ours(solve_with_graph<1000>)},
          {"superstep, default chunks", ours(solve_with_graph<0>)},
          {"ranks", ours(solve_with_ranks)},
          {"OpenMP", openmp, "", 1}};
}

}  // namespace

race conjugate_gradient(std::size_t side) {
  return {fmt::format("conjugate gradient, {} unknowns", side * side),
          [side] { return line_up(side); }, 61};
}

}  // namespace lockstep::bench
