#include "phaser.hpp"

#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

#include <sched.h>

#include "harness/cores.hpp"

namespace lockstep::bench {

phaser_process::phaser_process(std::string java, std::string source)
    : java_({std::move(java), std::move(source)}) {
  const std::array threads{static_cast<pid_t>(read_number()), static_cast<pid_t>(read_number())};
  for (std::size_t index = 0; index < threads.size(); ++index) {
    cpu_set_t mask{};
    CPU_SET(usable_cores()[index % usable_cores().size()], &mask);
    if (sched_setaffinity(threads[index], sizeof mask, &mask) != 0) {
      throw std::system_error(errno, std::generic_category(), "pinning Java");
    }
  }
  for (unsigned lap = 0; lap < 60; ++lap) seconds_per_crossing(10'000, lap % 2 * 10);
}

double phaser_process::seconds_per_crossing(unsigned crossings, unsigned churn_period) {
  java_.write_line(std::to_string(crossings) + ' ' + std::to_string(churn_period));
  return read_number();
}

}  // namespace lockstep::bench
