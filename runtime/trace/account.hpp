// The exact sums of one series. docs/trace-format.md defines each figure.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "trace/record.hpp"

namespace lockstep::detail::tracing {

struct step_figures {
  std::uint64_t steps = 0;
  ticks duration = 0;
  ticks work = 0;
  ticks balanced = 0;
  ticks other = 0;
  std::uint64_t bytes = 0;
  std::uint64_t most_bytes = 0;

  ticks lost() const noexcept { return duration - balanced; }
  step_figures& operator+=(const step_figures& more) noexcept {
    steps += more.steps;
    duration += more.duration;
    work += more.work;
    balanced += more.balanced;
    other += more.other;
    bytes += more.bytes;
    most_bytes += more.most_bytes;
    return *this;
  }
};

struct last_arrival {
  std::uint32_t participant = none;  ///< Stays so if nobody could have waited.
  std::uint32_t rank = none;
  std::uint32_t node = none;
  ticks cost = 0;
  ticks waited = 0;
};

struct step_summary {
  std::uint32_t series = 0;
  std::uint32_t stage = 0;
  std::uint64_t index = 0;
  std::uint64_t superstep = 0;
  ticks start = 0;
  step_figures figures = {};
  last_arrival last = {};
};

class account {
 public:
  static constexpr std::size_t most_participants = 1024;
  static constexpr std::size_t most_in_history = 256;

  struct participant {
    party who;
    std::uint64_t steps = 0;
    std::uint64_t missed = 0;
    ticks compute = 0;
    ticks waiting = 0;
    ticks communication = 0;
    ticks other = 0;
    std::uint64_t sent = 0;
    std::uint64_t received = 0;
  };
  struct stage {
    std::uint32_t label = 0;
    step_figures figures = {};
  };
  struct node {
    ticks compute = 0;
    std::uint64_t bytes = 0;
  };
  struct straggler {
    last_arrival sum;
    std::uint64_t times = 0;
  };
  struct bin {
    std::uint64_t first_step = 0;
    std::uint64_t steps = 0;
    ticks start = 0;
    ticks end = 0;
    ticks duration = 0;
    std::vector<ticks> waiting = {};  ///< By participant. It may be short.
  };

  account(std::uint32_t number, description what);

  /// These give indexes, and add an entry if there is none.
  std::uint32_t participant_for(party who);
  std::uint32_t stage_for(std::uint32_t label);

  /// Counts towards the step that is added next.
  void add_waiting(std::uint32_t index, ticks time) {
    participants[index].waiting += time;
    if (index >= most_in_history) return;
    std::vector<ticks>& waiting = history.back().waiting;
    if (index >= waiting.size()) waiting.resize(index + 1);
    waiting[index] += time;
  }

  /// Also gives the step its series and index.
  void add(step_summary& step);

  std::uint32_t id;
  description about;
  bool is_in_use = false;
  bool was_met_in_run = false;
  std::uint64_t joins = 0;
  std::uint64_t leaves = 0;
  std::uint64_t evictions = 0;
  step_figures totals;
  std::vector<stage> stages;
  std::vector<node> nodes;
  std::vector<participant> participants;
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>, straggler> stragglers;
  std::vector<step_summary> worst;  ///< The very worst first.
  std::vector<bin> history;         ///< The last bin may have no step yet.

 private:
  void blame(const last_arrival& last);
  void keep_if_bad(const step_summary& step);
  void start_bin();

  std::unordered_map<std::uint64_t, std::uint32_t> index_of_party_;
  std::uint64_t steps_per_bin_ = 1;
};

}  // namespace lockstep::detail::tracing
