#pragma once

#include <cstdio>
#include <string>

#include <sys/types.h>

namespace lockstep::bench {

/// A Java process that times java.util.concurrent.Phaser on two pinned threads. It lasts for a
/// whole race, so that its code is compiled before the first round, and sleeps between rounds.
class phaser_process {
 public:
  phaser_process(std::string java, std::string source);
  ~phaser_process();
  phaser_process(const phaser_process&) = delete;
  phaser_process& operator=(const phaser_process&) = delete;

  /// A third party joins for one phase in every `churn_period`, unless that is zero.
  double seconds_per_crossing(unsigned crossings, unsigned churn_period);

 private:
  double read_number();

  pid_t child_ = 0;
  std::FILE* requests_ = nullptr;
  std::FILE* answers_ = nullptr;
};

}  // namespace lockstep::bench
