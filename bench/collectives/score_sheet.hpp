#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "course.hpp"
#include "harness/race.hpp"

namespace lockstep::bench {

/// A race's size as nccl-tests counts it. With no bytes, the race gets no line in their table.
struct message {
  std::size_t bytes = 0;
  std::size_t count = 0;
  double bus_factor = 1;  ///< Bus bandwidth over algorithm bandwidth.
};

/// Keeps every round's outcome, for a table with the columns of nccl-tests.
class score_sheet {
 public:
  /// Rounds are numbered from 0, so in one round all contenders are given the same number.
  using runner = std::function<outcome(unsigned round)>;

  /// A contender whose rounds are noted here.
  contender enter(std::string race, message size, std::string name, runner run,
                  std::optional<double> target = std::nullopt);

  void print() const;

  /// Names the contenders that got any element wrong, on standard error. True if there are none.
  bool all_right() const;

 private:
  struct entry {
    std::string race;
    message size;
    std::string name;
    std::vector<outcome> rounds = {};

    std::uint64_t wrong() const;
    double median(double outcome::* figure) const;
  };

  std::deque<entry> entries_;
};

}  // namespace lockstep::bench
