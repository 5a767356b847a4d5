#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "topology/prefetch.hpp"
#include "trace/account.hpp"

namespace lockstep::detail::tracing {

/// The detail of a trace: whole steps, in pages, of which the first few and the latest few are
/// kept.
class timeline {
 public:
  struct slice {
    enum class activity : std::uint8_t { compute, waiting, communication };

    activity what;
    std::uint32_t participant;
    ticks start;
    ticks stop;
    std::uint32_t node = none;
    std::uint64_t bytes = 0;
  };
  struct step {
    step_summary summary;
    std::size_t slices_end;  ///< Its slices follow those of the step before.
  };
  struct page {
    std::vector<step> steps;
    std::vector<slice> slices;
  };
  struct mark {
    std::uint32_t series;
    mark_kind kind;
    ticks time;
    std::uint64_t superstep;
    std::string text;
  };

  explicit timeline(std::size_t slices);

  /// A slice belongs to the step that is added next. An empty one is left out.
  [[gnu::always_inline]] void add(const slice& part) {
    if (part.stop <= part.start || open_.slices.size() >= slice_limit_) return;
    // Field by field: a copy of the whole would stall on the narrow stores that made it.
    slice& kept = open_.slices.emplace_back();
    prefetch_ahead_of(&kept);
    kept.what = part.what;
    kept.participant = part.participant;
    kept.start = part.start;
    kept.stop = part.stop;
    kept.node = part.node;
    kept.bytes = part.bytes;
  }
  void add(const step_summary& summary);
  void add(mark moment);

  /// Closes the last page.
  void end();

  std::vector<page> pages;
  std::deque<mark> first_marks;
  std::deque<mark> latest_marks;
  std::uint64_t dropped_steps = 0;
  std::uint64_t dropped_marks = 0;

 private:
  // A page is written once in a long while, and by any core.
  [[gnu::always_inline]] static void prefetch_ahead_of(const void* place) noexcept {
    constexpr std::uintptr_t lead = 2048;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie beyond the page
    prefetch_to_write(reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(place) + lead));
  }

  void take_blank();
  void turn_page();

  std::size_t page_size_;
  std::size_t slice_limit_;
  page open_;
  std::vector<page> blank_;
};

}  // namespace lockstep::detail::tracing
