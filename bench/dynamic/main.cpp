// Races the dynamic barrier against `barrier<>` and Java's Phaser, steady and with churn.

#include <array>
#include <memory>
#include <stdexcept>
#include <vector>

#include <lockstep/barrier.hpp>
#include <lockstep/dynamic_barrier.hpp>

#include "barrier/course.hpp"
#include "harness/cores.hpp"
#include "harness/race.hpp"
#include "phaser.hpp"

namespace {

using namespace lockstep::bench;
using lockstep::dynamic_barrier;

constexpr course track{.threads = 2, .crossings = 4000};
constexpr unsigned churn_period = 10;

template <class Cross>
double time_laps(const Cross& cross) {
  lap_timer timer(track);
  on_pinned_threads(track.threads, [&](std::size_t index) {
    timer.run(index, [&](unsigned crossings, interlude before, void* context) {
      for (unsigned crossing = 0; crossing < crossings; ++crossing) {
        if (before != nullptr) before(context, crossing);
        cross(index, crossing);
      }
    });
  });
  return timer.seconds_per_crossing();
}

// A line's latency depends on its address, so earlier rounds' barriers are kept and never reused.
std::function<double()> timing_fixed() {
  return [used = std::vector<std::shared_ptr<lockstep::barrier<>>>()]() mutable {
    auto& gate = *used.emplace_back(std::make_shared<lockstep::barrier<>>(track.threads));
    return time_laps([&](std::size_t, unsigned) { gate.arrive_and_wait(); });
  };
}

// With churn, the first thread also acts for a guest, which joins, takes part in one phase and
// leaves in the next.
std::function<double()> timing_dynamic(bool has_churn,
                                       const lockstep::dynamic_options& options = {},
                                       const dynamic_barrier::completion& completion = {}) {
  return [=, used = std::vector<std::shared_ptr<dynamic_barrier>>()]() mutable {
    auto& round = *used.emplace_back(std::make_shared<dynamic_barrier>(options, completion));
    std::array members{round.join("first"), round.join("second")};
    return time_laps([&](std::size_t index, unsigned crossing) {
      if (has_churn && index == 0 && crossing % churn_period == 0) {
        auto guest = round.join("guest");
        if (guest.arrive().phase != members[0].arrive_and_wait().phase) {
          throw std::runtime_error("a guest joined the wrong phase");
        }
      } else {
        members[index].arrive_and_wait();
      }
    });
  };
}

std::vector<contender> line_up() {
  std::vector<contender> all{
      {"dynamic_barrier", timing_dynamic(false)},
      {"barrier<>", timing_fixed(), "", 1 / 1.5},
      {"with churn", timing_dynamic(true)},
      {"steady again", timing_dynamic(false), "with churn", 1 / 2.0},
      {"with a completion", timing_dynamic(false, {}, [](const lockstep::phase_summary&) {})},
      {"with a quorum of all", timing_dynamic(false, {.quorum_share = 1})}};
#ifdef LOCKSTEP_JAVA
  const auto java = std::make_shared<phaser_process>(LOCKSTEP_JAVA, LOCKSTEP_PHASER_SOURCE);
  const auto timing_phaser = [&](unsigned period) {
    return [java, period] { return java->seconds_per_crossing(track.crossings, period); };
  };
  all.push_back({"Phaser", timing_phaser(0), "", 1.5});
  all.push_back({"Phaser with churn", timing_phaser(churn_period), "with churn"});
#endif
  return all;
}

}  // namespace

int main(int argc, char** argv) {
  return run_races("Time for one crossing of the dynamic barrier, beside its peers.", argc, argv,
                   [] { return std::vector<race>{{"2 threads", line_up, 61}}; });
}
