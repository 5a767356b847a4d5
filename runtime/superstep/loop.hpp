#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <lockstep/detail/loop_body.hpp>
#include <lockstep/detail/wait.hpp>

namespace lockstep::detail {

/// Chunks bundled into lots, the units in which workers take work, and whose each lot is. A lot is
/// a subtree of the fixed order, so no bundling changes a result.
class lot_plan {
 public:
  lot_plan() = default;

  /// Lots are doubled up to `coarseness` times, but only while that moves no chunk to another
  /// worker.
  lot_plan(std::size_t chunks, std::size_t workers, unsigned coarseness = 0) noexcept;

  std::size_t size() const noexcept { return size_; }

  /// A worker's first lot, or `size()` for one past the last worker.
  std::size_t first_of(std::size_t worker) const noexcept {
    return worker * each_ + std::min<std::size_t>(worker, spare_);
  }
  range lots_of(range workers) const noexcept {
    return {first_of(workers.start()), first_of(workers.stop())};
  }
  range chunks_in(range lots) const noexcept {
    return {std::min(lots.start() << shift_, chunks_), std::min(lots.stop() << shift_, chunks_)};
  }

  friend bool operator==(const lot_plan&, const lot_plan&) = default;

 private:
  std::size_t chunks_ = 0;
  std::uint32_t shift_ = 0;
  std::uint32_t size_ = 0;
  std::uint32_t each_ = 0;
  std::uint32_t spare_ = 0;
};

/// A loop as the workers see it. A graph's node keeps one between runs, so that while nothing in it
/// changes it stays in every worker's cache.
struct loop {
  struct alignas(line_pair) description {
    loop_body* body = nullptr;
    first_failure* failure = nullptr;
    chunk_plan chunks;
    lot_plan lots;
    std::byte* cells = nullptr;
    std::size_t cell_stride = 0;
    // One small cell lies in the line that tells the dealer that the loop is done, to save a miss.
    std::size_t rider = SIZE_MAX;
    std::byte* rider_cell = nullptr;

    friend bool operator==(const description&, const description&) = default;
  };

  description shared;

  /// How many runs in a row have ended evenly without any stealing. Small lots only cost such a
  /// loop time, so each of these runs doubles them.
  unsigned even_runs = 0;
};

}  // namespace lockstep::detail
