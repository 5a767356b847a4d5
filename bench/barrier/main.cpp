// Races Lockstep's barriers against the standard library's, POSIX's, OpenMP's and Concurrency
// Kit's.

#include <barrier>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

#include <fmt/core.h>

#include <lockstep/barrier.hpp>
#include <lockstep/sense_barrier.hpp>
#include <lockstep/tournament_barrier.hpp>

#include "ck_peer.h"
#include "course.hpp"
#include "harness/cores.hpp"
#include "harness/openmp_team.hpp"
#include "harness/race.hpp"
#include "peers.hpp"

namespace {

using namespace lockstep::bench;

template <class Wait>
auto looping(Wait wait) {
  return [wait](unsigned crossings, interlude before, void* context) {
    for (unsigned crossing = 0; crossing < crossings; ++crossing) {
      if (before != nullptr) before(context, crossing);
      wait();
    }
  };
}

std::vector<std::jthread> competitors_for(const course& track) {
  std::vector<std::jthread> running;
  for (std::size_t core = 0; track.has_competitors && core < usable_cores().size(); ++core) {
    running.emplace_back([core](const std::stop_token& stop) {
      const core_pin pin(core);
      while (!stop.stop_requested()) busy_work(1000);
    });
  }
  return running;
}

// A line's latency depends on its address, so earlier rounds' barriers are kept and never reused.
template <class Barrier, class Count = std::size_t>
std::function<double()> timing(const course& track) {
  return [track, used = std::vector<std::shared_ptr<Barrier>>()]() mutable {
    Barrier& barrier = *used.emplace_back(new Barrier(static_cast<Count>(track.threads)));
    const auto competitors = competitors_for(track);
    lap_timer timer(track);
    on_pinned_threads(track.threads, [&](std::size_t index) {
      timer.run(index, looping([&barrier, index] {
                  if constexpr (requires { barrier.arrive_and_wait(); }) {
                    static_cast<void>(index);
                    barrier.arrive_and_wait();
                  } else {
                    barrier.arrive_and_wait(index);
                  }
                }));
    });
    return timer.seconds_per_crossing();
  };
}

/// `barrier<>` without its look at whether a trace is recording.
class hookless_barrier {
 public:
  explicit hookless_barrier(std::ptrdiff_t threads) : state_(threads, {}, {}) {}
  void arrive_and_wait() { state_.cross_untraced(lockstep::detail::never); }

 private:
  lockstep::detail::anonymous_barrier state_;
};

void openmp_barrier() {
#pragma omp barrier
}

std::function<double()> timing_openmp(const course& track) {
  return [track] {
    const auto competitors = competitors_for(track);
    const openmp_team team(track.threads);
    lap_timer timer(track);
#pragma omp parallel
    timer.run(openmp_team::index(), looping([] { openmp_barrier(); }));
    return timer.seconds_per_crossing();
  };
}

#ifdef LOCKSTEP_HAS_CK
std::function<double()> timing_ck(ck_kind kind, const course& track) {
  return [kind, track, used = std::vector<std::shared_ptr<ck_peer>>()]() mutable {
    ck_peer* const peer =
        used.emplace_back(ck_peer_new(kind, static_cast<unsigned>(track.threads)), ck_peer_free)
            .get();
    lap_timer timer(track);
    on_pinned_threads(track.threads, [&](std::size_t index) {
      timer.run(index, [&](unsigned crossings, interlude before, void* context) {
        ck_peer_cross(peer, static_cast<unsigned>(index), crossings, before, context);
      });
    });
    return timer.seconds_per_crossing();
  };
}
#endif

std::vector<contender> line_up(const course& track) {
  const bool is_crowded = track.threads > usable_cores().size();
  const bool is_plain = track.straggle == 0 && !track.has_competitors;
  const bool is_pair = is_plain && track.threads == 2 && !is_crowded;
  const auto aim = [&](std::optional<double> for_pair, std::optional<double> for_crowd = {}) {
    if (is_pair) return for_pair;
    return is_plain && is_crowded ? for_crowd : std::nullopt;
  };

  std::vector<contender> all{
      {"barrier<>", timing<lockstep::barrier<>, std::ptrdiff_t>(track)},
      {"sense_barrier", timing<lockstep::sense_barrier>(track)},
      {"tournament_barrier", timing<lockstep::tournament_barrier>(track)},
      {"std::barrier", timing<std::barrier<>, std::ptrdiff_t>(track), "", aim(4, 1)},
      {"pthread_barrier", timing<posix_barrier>(track), "", aim({}, 1)},
      {"OpenMP", timing_openmp(track), "", aim(2.5, 1)}};
  // The rest only spin, which on a shared core costs a whole time slice a crossing.
  if (is_crowded || track.has_competitors) return all;

  all.push_back({"bare counter", timing<bare_counter>(track), "", aim(1 / 1.25)});
  all.push_back({"no trace hook", timing<hookless_barrier, std::ptrdiff_t>(track)});
  all.push_back({"flag scan", timing<flag_scan>(track)});
#ifdef LOCKSTEP_HAS_CK
  all.push_back({"CK centralized", timing_ck(ck_centralized, track), "", aim(1 / 1.05)});
  all.push_back({"CK combining", timing_ck(ck_combining, track), "", aim(1 / 1.05)});
  all.push_back({"CK dissemination", timing_ck(ck_dissemination, track), "", aim(1 / 1.05)});
  all.push_back({"CK MCS", timing_ck(ck_mcs, track), "", aim(1 / 1.05)});
  all.push_back({"CK tournament", timing_ck(ck_tournament, track), "tournament_barrier", aim(1.5)});
#endif
  return all;
}

std::vector<race> races() {
  std::vector<race> all;
  const auto add = [&](const char* kind, const course& track, int rounds) {
    all.push_back({fmt::format("{}, {} threads", kind, track.threads),
                   [track] { return line_up(track); }, rounds});
  };
  const std::size_t cores = usable_cores().size();
  for (std::size_t next = 2; next / 2 < cores; next *= 2) {
    const std::size_t threads = std::min(next, cores);
    add("balanced", {.threads = threads, .crossings = 4000}, 61);
    add("uneven by 1 us", {.threads = threads, .crossings = 1000, .straggle = steps_for(1e-6)}, 31);
    add("uneven by 100 us", {.threads = threads, .crossings = 50, .straggle = steps_for(1e-4)}, 15);
  }
  add("oversubscribed", {.threads = 4 * cores, .crossings = 500}, 31);
  add("oversubscribed", {.threads = 32 * cores, .crossings = 50}, 11);
  add("on busy cores", {.threads = cores, .crossings = 300, .has_competitors = true}, 5);
  return all;
}

}  // namespace

int main(int argc, char** argv) {
  return run_races("Time for one crossing of a barrier, beside its peers.", argc, argv, races);
}
