#pragma once

#include <cstddef>
#include <optional>

#include <omp.h>

#include "harness/cores.hpp"

namespace lockstep::bench {

/// OpenMP at its best for one round: the threads are started and pinned beforehand. They end with
/// the round, or they would go on spinning through the next contender's.
class openmp_team {
 public:
  explicit openmp_team(std::size_t threads) {
    omp_set_num_threads(static_cast<int>(threads));
#pragma omp parallel
    pin().emplace(index());
  }
  ~openmp_team() {
#pragma omp parallel
    pin().reset();
    omp_pause_resource_all(omp_pause_soft);
  }
  openmp_team(const openmp_team&) = delete;
  openmp_team& operator=(const openmp_team&) = delete;

  static std::size_t index() { return static_cast<std::size_t>(omp_get_thread_num()); }

 private:
  static std::optional<core_pin>& pin() {
    thread_local std::optional<core_pin> own;
    return own;
  }
};

}  // namespace lockstep::bench
