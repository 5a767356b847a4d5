// Writes the file that docs/trace-format.md specifies.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "trace/json_writer.hpp"
#include "trace/session.hpp"

namespace lockstep::detail::tracing {

/// For a session that has ended.
void write_trace(const session& trace, const support::draft_file& file);

/// What the file's two halves share: the session's figures in the file's units and words.
class wording {
 public:
  explicit wording(const session& trace);

  std::uint64_t nanoseconds(ticks span) const noexcept;
  std::uint64_t moment(ticks time) const noexcept {
    return nanoseconds(time - trace_.started.counted);
  }

  std::string name_of(party who) const;
  std::string_view stage_name(const account& series, std::uint32_t stage) const;

 private:
  std::string_view interned(std::uint32_t number) const;

  const session& trace_;
  double tick_ns_;
};

/// Writes nothing for `none`.
void optional_index(json_writer& out, std::string_view key, std::uint32_t value);

void write_events(const session& trace, const wording& words, json_writer& out);

}  // namespace lockstep::detail::tracing
