#pragma once

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "harness/race.hpp"
#include "payload.hpp"
#include "score_sheet.hpp"

namespace lockstep::bench {

/// All-reduce, broadcast and gather of float32 beside the peers. A size is one rank's input, in
/// bytes.
std::vector<race> size_sweep(const std::vector<std::size_t>& sizes, score_sheet& sheet);

/// All-reduce of bfloat16 against float32, at the same number of elements.
race narrow_race(score_sheet& sheet);

/// All-reduce with `exact_sum` against `sum`.
race exact_race(std::size_t ranks, score_sheet& sheet);

/// All-reduce of `count` elements, of which 1% on each rank are not zero, against a dense one.
race sparse_race(std::size_t count, score_sheet& sheet);

/// An all-reduce and some computation, one after the other and overlapped. The two ranks compute
/// equally long, or else the first does it all.
race overlap_race(bool is_even, score_sheet& sheet);

/// Rounds of `run(*data)`, with the buffers placed anew for each.
template <class Item, class Run>
score_sheet::runner on_buffers(const std::shared_ptr<payload_pair<Item>>& data, Run run) {
  return [data, run = std::move(run)](unsigned round) {
    data->place_for(round);
    return run(*data);
  };
}

}  // namespace lockstep::bench
