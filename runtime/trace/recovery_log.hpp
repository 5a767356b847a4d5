// The hooks of recovery. Its events belong to the whole process, and to no series.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <lockstep/detail/tracing.hpp>

namespace lockstep::detail::tracing {

struct recovery_log {
  enum class kind : std::uint8_t { snapshot, rollback, resume };
  struct entry {
    kind what;
    ticks time;
    std::uint64_t step;
    std::string text;
  };

  std::uint64_t snapshots = 0;
  std::uint64_t rollbacks = 0;
  ticks paused = 0;  ///< For snapshots.

  // Apart, so that frequent snapshots do not crowd out a rollback.
  std::vector<entry> returns;
  std::vector<entry> cuts;
};

/// The run has stood still for the snapshot of `step` since `began`, which is zero if no trace was
/// recording then.
void mark_snapshot(std::uint64_t step, ticks began) noexcept;

/// For a rollback or a resume.
void mark_return(recovery_log::kind what, std::uint64_t step, std::string_view text) noexcept;

}  // namespace lockstep::detail::tracing
