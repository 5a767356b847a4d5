#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace lockstep::bench {

/// Rank 0 is the root. In `local_copy`, each rank's output is its own input.
enum class pattern { all_reduce, all_reduce_in_place, broadcast, gather, local_copy };

struct job {
  pattern shape = pattern::all_reduce;
  std::size_t count = 0;  ///< Elements in a rank's input.

  bool operator==(const job&) const = default;
};

/// One of two ranks' buffers: ordinary memory, aligned to cache lines. The values are whole numbers
/// whose sums are exact, and which differ by index, rank and step.
template <class Item>
class payload {
 public:
  payload(job work, std::size_t rank);
  payload(const payload&) = delete;
  payload& operator=(const payload&) = delete;

  /// Moves the buffers, because a line's latency depends on its address.
  void place_for(unsigned round);

  /// In place, which a broadcast is, these two are the same.
  std::span<Item> in() const { return in_; }
  std::span<Item> out() const { return out_; }

  void write(unsigned step);
  std::uint64_t count_wrong(unsigned step) const;

 private:
  job work_;
  std::size_t rank_;
  std::vector<Item> in_memory_;
  std::vector<Item> out_memory_;
  std::span<Item> in_;
  std::span<Item> out_;
};

/// Both ranks' buffers, for the contenders that run on threads.
template <class Item>
struct payload_pair {
  explicit payload_pair(job wanted) : work(wanted), ranks{{{wanted, 0}, {wanted, 1}}} {}

  payload<Item>& operator[](std::size_t rank) { return ranks[rank]; }

  void place_for(unsigned round) {
    for (payload<Item>& each : ranks) each.place_for(round);
  }
  std::size_t bytes() const { return work.count * sizeof(Item); }

  job work;
  std::array<payload<Item>, 2> ranks;
};

}  // namespace lockstep::bench
