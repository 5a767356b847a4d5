// What the algorithms need of a group: its shared memory, and a way for its workers to meet.
#pragma once

#include <cstddef>
#include <vector>

#include <lockstep/collective_options.hpp>
#include <lockstep/detail/byte_buffer.hpp>
#include <lockstep/function_ref.hpp>

#include "collective/distance_gauge.hpp"
#include "collective/job.hpp"
#include "collective/reduction_tree.hpp"
#include "collective/seating.hpp"

namespace lockstep::detail {

/// Scratch memory that one crew writes and the others read after a meeting.
struct alignas(line_pair) shelf {
  byte_buffer partials;
  byte_buffer results;
  std::size_t count = 0;
  distance_gauge distance;
};

struct venue {
  venue(const layout& places, seating where, const collective_options& settings, crowding crowd,
        const first_failure& failure)
      : options(settings),
        seats(std::move(where)),
        tree(combining_tree(places, seats.workers()), seats, crowd, failure),
        desks(seats.ranks()),
        shelves(seats.crews()) {}

  collective_options options;
  seating seats;
  reduction_tree tree;
  std::vector<desk> desks;     // by rank
  std::vector<shelf> shelves;  // by crew
};

/// The last rank of a crew to make a call, which carries it out for them all.
///
/// Each step returns false if the run has failed, and then no more may be taken.
class delegate {
 public:
  delegate(venue& shared, std::size_t index, workspace& own) noexcept
      : place(shared), crew(index), room(own) {}

  /// Waits for the other crews. The first meeting finds out whether all made the same call.
  virtual bool meet() = 0;
  virtual bool meet_in_tree(const reduction_tree::cargo& load) = 0;

  /// Runs work that reaches into other crews' buffers. Even if the run fails, their ranks will not
  /// unwind until it is over.
  virtual bool reach_out(function_ref<void()> work) = 0;

  range ranks() const noexcept { return place.seats.ranks_of(crew); }

  venue& place;
  std::size_t crew;
  workspace& room;

 protected:
  ~delegate() = default;
};

}  // namespace lockstep::detail
