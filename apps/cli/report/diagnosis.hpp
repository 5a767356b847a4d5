// What a trace says about a run. Times are in nanoseconds. A diagnosis points into its trace.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "report/trace.hpp"
#include "tuning/tuning_file.hpp"

namespace lockstep::cli {

struct machine_model {
  support::bsp_costs costs;
  std::string source;  ///< "measured here", or "from FILE".
};

/// The whole duration, in parts that add up to it.
struct time_split {
  double compute = 0;    ///< If it were shared evenly.
  double imbalance = 0;  ///< What the longest compute of each step took beyond that.
  double communication = 0;
  double other = 0;
  double serial = 0;  ///< Outside any step.

  double total() const { return compute + imbalance + communication + other + serial; }
};

/// The run with one cost taken away.
struct amdahl_bound {
  std::string key;
  std::string change;  ///< "perfect balance".
  double duration;
  double speedup;
};

/// The last arrivals of one node or rank, on whichever worker, or else of one participant.
struct culprit {
  const traced_series* series;
  last_arrival sum;  ///< Its participant is the one whose arrivals cost the most.
  bool has_one_participant = true;
};

struct ranked_step {
  const traced_series* series;
  const bad_step* step;
};

struct series_diagnosis {
  const traced_series* series;
  bool is_counted;  ///< In the split and the bounds. Otherwise it ran inside or beside those.
  double gh;        ///< g·h over all its steps.
  double l;         ///< l over all its steps.

  double modelled() const { return series->totals.work + gh + l; }
  double measured() const { return series->totals.duration - series->totals.other; }
};

struct diagnosis {
  const recorded_run* run;
  machine_model machine;
  time_split split = {};
  std::vector<amdahl_bound> bounds = {};
  std::vector<series_diagnosis> series = {};  ///< The longest first.
  std::vector<culprit> culprits = {};         ///< The costliest first.
  std::vector<ranked_step> worst = {};        ///< By the time that they lost.
  std::vector<std::string> notes = {};        ///< What limits the trust in these figures.
  std::string advice = {};

  /// Of the whole run.
  double share(double time) const { return split.total() > 0 ? time / split.total() : 0; }
};

/// `faster` is the percentage by which communication speeds up in the third bound.
diagnosis diagnose(const recorded_run& run, machine_model machine, double faster);

/// The workers of the longest series, for which g and l are wanted. Zero if there is none.
std::size_t workers_in(const recorded_run& run);

/// `rank 3 on worker 1`, `node "spread" on worker 0`, `member "scout"`.
std::string name_of(const traced_series& series, const last_arrival& arrival);
std::string name_of(const culprit& late);

/// One sentence, on the largest loss.
std::string advice_for(const diagnosis& found);

}  // namespace lockstep::cli
