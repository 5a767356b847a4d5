#pragma once

#include <string>
#include <vector>

#include "harness/cores.hpp"
#include "harness/race.hpp"

namespace lockstep::bench {

struct round {
  std::vector<double> costs;  // by contender
  double round_trip = 0;
  distance cores = distance::moving;
  std::vector<double> iterations = {};  // by contender, and zero for one that reports none
};

struct results {
  std::string race;
  bench::unit unit;
  std::vector<contender> contenders;
  std::vector<round> rounds;
};

void print_table(const std::vector<results>& races);
void write_json(const std::vector<results>& races, const std::string& file);

}  // namespace lockstep::bench
