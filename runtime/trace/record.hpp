// What the hooks tell the recorder. docs/trace-format.md explains series, steps and participants.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <lockstep/detail/tracing.hpp>

namespace lockstep::detail::tracing {

inline constexpr std::uint32_t none = UINT32_MAX;

/// Who a record is about.
struct party {
  enum class role : std::uint8_t { worker, device, index, rank, thread, member, others, process };

  role kind = role::worker;
  std::uint32_t number = 0;  ///< From `intern`, for a device or a member.

  std::uint64_t key() const noexcept { return std::uint64_t{number} << 8 | std::uint64_t(kind); }
  friend bool operator==(const party&, const party&) = default;
};

struct record {
  enum class deed : std::uint8_t {
    visit,    ///< It arrived at `start` and waited until `stop`.
    arrival,  ///< It arrived at `start` and went on.
    absence,  ///< The step was closed without it at `start`.
    wait,     ///< It waited for the step's end, apart from any arrival.
    entry,    ///< It joined at `start`, and first counts in this step.
    stage,    ///< A whole step of a graph, or a loop.
    stint,    ///< It worked on a node of that stage.
  };

  deed what = deed::visit;
  bool is_in_run = false;  ///< Of ranks.
  std::uint16_t thread = 0;
  std::uint32_t source = 0;  ///< From `source::id`.
  std::uint32_t step = 0;    ///< Only the low 31 bits count, and they may wrap.
  std::uint32_t label = 0;   ///< A stage's or node's index, or a call's interned name.
  party who = {};
  std::uint32_t rank = none;  ///< The worker's busiest.
  std::uint64_t superstep = 0;
  ticks start = 0;
  ticks stop = 0;
  /// Of a worker's ranks, their compute in this step. At a barrier, the stopwatch's reading.
  ticks compute = 0;
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
};

enum class series_kind : std::uint8_t { graph, loops, ranks, barrier, dynamic_barrier };

struct node_description {
  std::string name;
  std::string kind;
  std::string device;
  std::size_t stage = 0;
  std::vector<std::size_t> after;

  friend bool operator==(const node_description&, const node_description&) = default;
};

/// Objects with equal descriptions share a series, unless they live at the same time.
struct description {
  series_kind kind = series_kind::loops;
  std::string name;
  std::uint32_t runtime = 0;
  bool is_nested = false;
  std::vector<party> parties = {};       ///< Those that are known beforehand.
  std::vector<std::string> stages = {};  ///< Empty for ranks, whose calls name themselves.
  std::vector<node_description> nodes = {};

  friend bool operator==(const description&, const description&) = default;
};

/// A moment on the timeline.
enum class mark_kind : std::uint8_t { join, leave, evict, miss, failure };

}  // namespace lockstep::detail::tracing
