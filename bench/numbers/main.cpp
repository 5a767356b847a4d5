// Measures the narrow formats' error and speed, and races exact sums against plain ones.

#include <vector>

#include "races.hpp"

int main(int argc, char** argv) {
  using namespace lockstep::bench;
  return run_races("Narrow formats and exact sums. Times are for 1,000 values.", argc, argv, [] {
    print_format_errors();
    std::vector<race> races;
    add_format_races(races);
    add_sum_races(races);
    return races;
  });
}
