#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <lockstep/graph/detail/program_body.hpp>

#include "mail.hpp"

namespace lockstep::detail::pregel {

/// Who has posted in which direction, with a mask for each group.
struct post_marks {
  std::vector<mask> to_out;
  std::vector<mask> to_in;
};

/// With the `typed_state`, all that one superstep hands to the next. Nothing in it depends on the
/// workers or the delivery.
struct routing_state {
  std::size_t superstep = 0;
  std::vector<mask> awake;
  post_marks posted;
  mail letters;
};

/// The sum of some vertices' marks, kept so that a superstep need not look at every group.
struct activity {
  std::size_t awake = 0;
  std::uint64_t out_copies = 0;  ///< The messages that their posts to out-neighbours stand for.
  std::uint64_t in_copies = 0;

  std::uint64_t copies() const noexcept { return out_copies + in_copies; }

  activity& operator+=(const activity& more) noexcept {
    awake += more.awake;
    out_copies += more.out_copies;
    in_copies += more.in_copies;
    return *this;
  }
};

struct active_block {
  std::size_t block = 0;
  activity marks;
};

}  // namespace lockstep::detail::pregel
