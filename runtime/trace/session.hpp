#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "trace/clock.hpp"
#include "trace/recovery_log.hpp"
#include "trace/step_sorter.hpp"

namespace lockstep::detail::tracing {

/// The longest start of a user's text that a trace keeps. It does not split a character.
std::string_view shortened(std::string_view text) noexcept;

/// All that one trace has gathered. One thread at a time may use it.
class session {
 public:
  explicit session(std::size_t slices) : detail(slices) {}

  void open(std::uint32_t source, description what);
  void close(std::uint32_t source);
  bool has_source(std::uint32_t source) const { return sources_.contains(source); }

  /// Gives `none` for a name that `may_share` and finds no room.
  std::uint32_t intern(std::string_view name, bool may_share);
  void mark(std::uint32_t source, mark_kind kind, std::string_view text, std::uint64_t superstep);

  /// `take` all that the logs hold, `note_progress`, `take` what they hold then, and `add_up`.
  /// A record of an unknown source is ignored.
  void take(const record& made);
  void note_progress() noexcept;
  void add_up();

  /// Settles every step with the records that there are.
  void end();

  timeline detail;
  recovery_log recovery;
  clock_reading started = clock_reading::take();
  clock_reading ended;
  ticks recording_time = 0;
  std::uint64_t unrecorded_steps = 0;
  std::deque<account> accounts;
  std::vector<std::string> names;

 private:
  struct open_source {
    account* sums;  // null if there was no room for its series
    step_sorter steps;
    bool has_news = false;
  };

  std::map<std::uint32_t, open_source> sources_;
  std::pair<std::uint32_t, open_source*> latest_ = {};  // records come in runs
  std::vector<open_source*> with_news_;
  std::unordered_map<std::string, std::uint32_t> number_of_name_;
};

}  // namespace lockstep::detail::tracing
