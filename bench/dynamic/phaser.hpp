#pragma once

#include <string>

#include "harness/peer_process.hpp"

namespace lockstep::bench {

/// A Java process that times java.util.concurrent.Phaser on two pinned threads. It lasts for a
/// whole race, so that its code is compiled before the first round, and sleeps between rounds.
class phaser_process {
 public:
  phaser_process(std::string java, std::string source);

  /// A third party joins for one phase in every `churn_period`, unless that is zero.
  double seconds_per_crossing(unsigned crossings, unsigned churn_period);

 private:
  double read_number() { return std::stod(java_.read_line()); }

  peer_process java_;
};

}  // namespace lockstep::bench
