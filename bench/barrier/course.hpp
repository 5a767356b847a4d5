#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <vector>

#include "harness/busy_work.hpp"
#include "harness/race.hpp"

namespace lockstep::bench {

struct course {
  std::size_t threads = 0;
  unsigned crossings = 0;
  /// Before each crossing, one thread picked by a hash works for so many steps.
  std::uint64_t straggle = 0;
  /// Whether an unrelated thread keeps each core busy.
  bool has_competitors = false;
};

/// What a thread does before each crossing. Null for nothing.
using interlude = void (*)(void* context, unsigned crossing);

/// One round over a course. An untimed lap first checks that the barrier holds everyone back.
class lap_timer {
 public:
  explicit lap_timer(const course& track) : track_(track), reached_(track.threads) {}

  /// For each thread. `cross(crossings, before, context)` runs the barrier's loop.
  template <class Cross>
  void run(std::size_t index, const Cross& cross) {
    runner self{this, index};
    cross(checked_crossings, check, &self);
    cross(1, nullptr, nullptr);
    const interlude before = track_.straggle > 0 ? straggle : nullptr;
    const double time = seconds_for([&] { cross(track_.crossings, before, &self); });
    if (index == 0) seconds_ = time;
  }

  double seconds_per_crossing() const {
    if (has_leaked_) throw std::runtime_error("a barrier let a thread through early");
    return seconds_ / track_.crossings;
  }

 private:
  static constexpr unsigned checked_crossings = 32;

  struct runner {
    lap_timer* timer;
    std::size_t index;
  };

  static void check(void* context, unsigned crossing) {
    const auto [timer, index] = *static_cast<runner*>(context);
    for (const auto& other : timer->reached_) {
      if (other < crossing) timer->has_leaked_ = true;
    }
    timer->reached_[index] = crossing + 1;
  }

  static void straggle(void* context, unsigned crossing) {
    const auto [timer, index] = *static_cast<runner*>(context);
    const std::uint64_t hash = (crossing * 0x9E37'79B9'7F4A'7C15) >> 32;
    if (hash * timer->track_.threads >> 32 == index) busy_work(timer->track_.straggle);
  }

  course track_;
  std::vector<std::atomic<unsigned>> reached_;
  std::atomic<bool> has_leaked_ = false;
  double seconds_ = 0;
};

}  // namespace lockstep::bench
