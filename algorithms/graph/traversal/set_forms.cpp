#include "set_forms.hpp"

namespace lockstep::graph::traversing {

set_forms::set_forms(crew& workers, std::size_t graph_size)
    : crew_(workers), graph_size_(graph_size), drafts_(workers.size()) {}

void set_forms::publish(vertex_set& set, std::size_t hands) {
  set.parts.resize(hands);
  for (std::size_t worker = 0; worker < hands; ++worker) {
    set.parts[worker].swap(draft(worker));
    draft(worker).clear();
  }
  set.bits.clear();
  set.graph_size = graph_size_;
}

void set_forms::discard_drafts() noexcept {
  for (worker_draft& each : drafts_) each.vertices.clear();
}

const vertex_set& set_forms::list(const vertex_set& set) {
  const std::size_t hands = crew_.hands_for(words() + set.size());
  crew_.sweep(hands, words(), block_words, [&](std::size_t worker, range block) {
    std::vector<vertex>& found = draft(worker);
    for (const std::size_t word : block) {
      for_each_bit(set.bits[word], word, [&](vertex v) { found.push_back(v); });
    }
  });
  publish(listed_, hands);
  return listed_;
}

const std::uint64_t* set_forms::as_bits(const vertex_set& set) {
  if (set.is_dense()) return set.bits.data();
  mapped_.assign(words(), 0);
  deal(set, [&](std::size_t, std::span<const vertex> block) {
    for (const vertex v : block) std::atomic_ref(mapped_[v / word_bits]) |= bit_of(v);
  });
  return mapped_.data();
}

}  // namespace lockstep::graph::traversing
