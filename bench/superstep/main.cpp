// Races ranks and superstep graphs against OpenMP and oneTBB, on every core.

#include <vector>

#include "races.hpp"

int main(int argc, char** argv) {
  using namespace lockstep::bench;
  return run_races("Time for one superstep, beside OpenMP and oneTBB.", argc, argv, [] {
    return std::vector{scalar_reduction(), chained_loops(0), chained_loops(10e-6),
                       conjugate_gradient(100), conjugate_gradient(1000)};
  });
}
