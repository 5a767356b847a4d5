// A frontier's two forms, lists and a bitmap: how workers fill them, read them and change one into
// the other.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <lockstep/graph/detail/vertex_set.hpp>

#include "crew.hpp"

namespace lockstep::graph::traversing {

using detail::has_bit;
using detail::vertex_set;

inline constexpr std::size_t word_bits = 64;

/// Words of a bitmap that are one item of work. Their vertices fit the stack and the L1 cache.
inline constexpr std::size_t block_words = 64;

constexpr std::uint64_t bit_of(vertex v) noexcept { return std::uint64_t{1} << (v % word_bits); }

/// Sets a bit that others may be setting too, and says whether it was clear.
inline bool claim_bit(vertex_set::bitmap& bits, vertex v) noexcept {
  const std::atomic_ref word(bits[v / word_bits]);
  return (word.load() & bit_of(v)) == 0 && (word.fetch_or(bit_of(v)) & bit_of(v)) == 0;
}

/// Calls `visit(v)` for each vertex in `word`, which is at `index` in its bitmap.
template <class Visit>
void for_each_bit(std::uint64_t word, std::size_t index, const Visit& visit) {
  for (; word != 0; word &= word - 1) {
    visit(static_cast<vertex>(index * word_bits + static_cast<unsigned>(std::countr_zero(word))));
  }
}

class set_forms {
 public:
  set_forms(crew& workers, std::size_t graph_size);

  std::size_t words() const noexcept { return (graph_size_ + word_bits - 1) / word_bits; }

  /// Where a worker puts its part of the next set.
  std::vector<vertex>& draft(std::size_t worker) noexcept { return drafts_[worker].vertices; }
  /// Makes `set` of the first `hands` drafts, which take over its memory.
  void publish(vertex_set& set, std::size_t hands);
  void discard_drafts() noexcept;

  /// The set itself if it has that form, and otherwise a copy that lasts until the next call.
  const vertex_set& as_lists(const vertex_set& set) { return set.is_dense() ? list(set) : set; }
  const std::uint64_t* as_bits(const vertex_set& set);

  /// Calls `job(worker, vertices)` for blocks that cover a set of lists. Returns how many workers
  /// took part.
  template <class Job>
  std::size_t deal(const vertex_set& set, const Job& job) {
    // Few enough to balance, and enough to prefetch within.
    constexpr std::size_t grain = 512;
    const std::size_t hands = crew_.hands_for(set.size() * vertex_cost);
    crew_.deal(
        hands, set.parts.size(),
        [&](std::size_t part) { return (set.parts[part].size() + grain - 1) / grain; },
        [&](std::size_t worker, std::size_t part, std::size_t block) {
          const auto rest = std::span(set.parts[part]).subspan(block * grain);
          job(worker, rest.first(std::min(grain, rest.size())));
        });
    return hands;
  }

 private:
  struct alignas(worker_spacing) worker_draft {
    std::vector<vertex> vertices;
  };

  const vertex_set& list(const vertex_set& set);

  crew& crew_;
  std::size_t graph_size_;
  std::vector<worker_draft> drafts_;
  vertex_set listed_;
  vertex_set::bitmap mapped_;
};

}  // namespace lockstep::graph::traversing
