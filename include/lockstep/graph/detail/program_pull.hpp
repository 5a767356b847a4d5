// The inner loop of a dense superstep: combining neighbours' posts, strictly from the left.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <lockstep/graph/csr_graph.hpp>
#include <lockstep/graph/detail/program_body.hpp>
#include <lockstep/range.hpp>

namespace lockstep::detail::pregel {

template <class Message, auto Combine>
class pull_kernel {
 public:
  /// Requires at least one poster.
  static Message row(std::span<const vertex> posters, const Message* posts) {
    const vertex* const stop = posters.data() + posters.size();
    if (posters.size() <= source_lead) return fold_row<false>(posters.data(), stop, posts);
    Message total = fold_row<true>(posters.data(), stop - source_lead, posts);
    for (const vertex u : posters.last(source_lead)) {
      total = static_cast<Message>(Combine(total, posts[u]));
    }
    return total;
  }

  /// Fills a slot for each vertex of a group from all its in-neighbours. Returns those with any.
  static mask every_arc(range vertices, const graph::adjacency& in, const Message* posts,
                        Message* slots) {
    const auto offsets = in.offsets().subspan(vertices.start(), vertices.size() + 1);
    if (offsets.front() == offsets.back()) return 0;

    const std::span<const vertex> sources = in.targets();
    const auto is_near = [&](vertex source) {
      return source + nearby > vertices.start() && source < vertices.stop() + nearby;
    };
    const bool is_local = is_near(sources[offsets.front()]) && is_near(sources[offsets.back() - 1]);
    return is_local || offsets.back() + source_lead > sources.size()
               ? fold_rows<false>(offsets, sources.data(), posts, slots)
               : fold_rows<true>(offsets, sources.data(), posts, slots);
  }

 private:
  // In arcs. A post is fetched far enough ahead to span the mispredicted end of a row. Those reads
  // keep the hardware from prefetching the list of sources, so that is fetched further ahead still.
  static constexpr std::size_t post_lead = 64;
  static constexpr std::size_t source_lead = 512;
  // Posts this close to their readers stay in the L2 cache, where prefetching only costs time.
  static constexpr std::size_t nearby = (std::size_t{128} << 10) / sizeof(Message);

  template <bool Prefetch>
  static mask fold_rows(std::span<const std::uint64_t> offsets, const vertex* sources,
                        const Message* posts, Message* slots) {
    const std::size_t rows = offsets.size() - 1;
    mask filled = ~mask{0} >> (group_size - rows);
    for (std::size_t i = 0; i < rows; ++i) {
      if (offsets[i] != offsets[i + 1]) [[likely]] {
        slots[i] = fold_row<Prefetch>(sources + offsets[i], sources + offsets[i + 1], posts);
      } else {
        filled &= ~(mask{1} << i);
      }
    }
    return filled;
  }

  template <bool Prefetch>
  static Message fold_row(const vertex* source, const vertex* stop, const Message* posts) {
    const auto read = [&] {
      if constexpr (Prefetch) __builtin_prefetch(posts + source[post_lead]);
      return posts[*source++];
    };
    for (Message total = read();;) {
      if constexpr (Prefetch) __builtin_prefetch(source + source_lead);
#pragma GCC unroll 4
      for (int turn = 0; turn < 4; ++turn) {  // so that a short row never jumps back
        if (source == stop) return total;
        total = static_cast<Message>(Combine(total, read()));
      }
    }
  }
};

}  // namespace lockstep::detail::pregel
