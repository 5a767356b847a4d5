// A step takes one of three ways. A small frontier pushes, and lists the vertices that it claims. A
// larger one pushes into a bitmap for each worker, with no atomic operation and no shared line. The
// largest are pulled from: each undiscovered vertex looks for one in-neighbour in the frontier.

#include "search.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace lockstep::graph::traversing {

search::search(const csr_graph& graph, crew& workers, set_forms& forms, arc_plan& plan)
    : graph_(graph),
      crew_(workers),
      forms_(forms),
      plan_(plan),
      workers_(workers.size()),
      discovered_(forms.words()),
      undiscovered_(graph.vertex_count()),
      unexplored_arcs_(graph.out().targets().size()) {}

void search::start(vertex_set& front, std::span<const vertex> sources) {
  std::ranges::fill(discovered_, 0);
  for (const vertex v : sources) {
    if (claim_bit(discovered_, v)) forms_.draft(0).push_back(v);
  }
  forms_.publish(front, 1);
  undiscovered_ = graph_.vertex_count() - front.size();
  unexplored_arcs_ = graph_.out().targets().size();
}

void search::step(vertex_set& front, report found) {
  if (!front.is_dense()) plan_.make(graph_.out(), front, forms_);
  const std::uint64_t arcs = front.is_dense() ? front.arcs_from_bits : plan_.arcs();
  unexplored_arcs_ -= std::min(arcs, unexplored_arcs_);

  if (pull_is_cheaper(front.size(), arcs)) {
    pull(forms_.as_bits(front));
    harvest(front, found, false);
  } else {
    if (front.is_dense()) plan_.make(graph_.out(), forms_.as_lists(front), forms_);
    // Marks pay once there is an arc for each word that the harvest must read.
    if (arcs > forms_.words() * crew_.size()) {
      push_to_marks();
      harvest(front, found, true);
    } else {
      push_to_lists(front, found);
    }
  }
  undiscovered_ -= std::min(front.size(), undiscovered_);
}

void search::discard_marks() noexcept {
  for (worker_state& each : workers_) each = {};
}

bool search::pull_is_cheaper(std::size_t front_size, std::uint64_t front_arcs) const {
  // Bounds the loss where the estimate below is wrong, as when most vertices cannot be reached.
  constexpr std::uint64_t most_arcs_risked = 16;
  if (front_arcs * most_arcs_risked <= unexplored_arcs_ || front_arcs <= forms_.words()) {
    return false;
  }
  // A vertex looks until it meets one of the frontier's arcs.
  const std::uint64_t lookers = undiscovered_ - std::min(sourceless_count_, undiscovered_);
  const std::uint64_t looks =
      std::min(unexplored_arcs_, lookers * (1 + unexplored_arcs_ / front_arcs));
  return lookers * vertex_cost + looks < front_size * vertex_cost + front_arcs;
}

void search::push_to_lists(vertex_set& front, report found) {
  const vertex* const targets = graph_.out().targets().data();
  const auto prefetch = [=](const arc_run& run) { run.prefetch(targets); };
  const bool is_alone = plan_.hands() == 1;
  plan_.deal([&](std::size_t worker, std::span<const arc_run> batch) {
    std::array<vertex, arc_plan::most_batch_arcs> fresh;
    vertex* end = fresh.data();
    visit_runs(batch, prefetch, [&, seen = discovered_.data()](arc_run run) {
      for (const vertex to : std::span(targets + run.first, run.count)) {
        if (is_alone) {
          if (has_bit(seen, to)) continue;
          seen[to / word_bits] |= bit_of(to);
        } else if (!claim_bit(discovered_, to)) {
          continue;
        }
        *end++ = to;
      }
    });
    found({fresh.data(), end});
    forms_.draft(worker).insert(forms_.draft(worker).end(), fresh.data(), end);
  });
  forms_.publish(front, plan_.hands());
}

void search::push_to_marks() {
  const vertex* const targets = graph_.out().targets().data();
  const auto prefetch = [=](const arc_run& run) { run.prefetch(targets); };
  plan_.deal([&](std::size_t worker, std::span<const arc_run> batch) {
    workers_[worker].marks.resize(forms_.words());
    visit_runs(batch, prefetch, [targets, marks = workers_[worker].marks.data()](arc_run run) {
      for (const vertex to : std::span(targets + run.first, run.count)) {
        marks[to / word_bits] |= bit_of(to);
      }
    });
  });
}

void search::prepare_pull() {
  const std::size_t words = forms_.words();
  sourceless_.resize(words);
  if (const std::size_t used = graph_.vertex_count() % word_bits; used != 0) {
    sourceless_.back() = ~std::uint64_t{0} << used;
  }

  // Blocks are halved where their arcs would hold up a step. Most pulls read few of a list's arcs.
  constexpr std::uint64_t most_block_arcs = 1U << 18;
  const auto arcs_before = [&](std::size_t word) {
    return graph_.in().offsets()[std::min(word * word_bits, graph_.vertex_count())];
  };
  std::vector<std::size_t> bounds{0};
  while (bounds.back() < words) {
    const std::size_t first = bounds.back();
    std::size_t size = std::min(block_words, words - first);
    while (size > 1 && arcs_before(first + size) - arcs_before(first) > most_block_arcs) size /= 2;
    bounds.push_back(first + size);
  }
  pull_bounds_ = std::move(bounds);
}

void search::pull(const std::uint64_t* front) {
  if (pull_bounds_.empty()) prepare_pull();
  next_.resize(forms_.words());
  const std::size_t hands =
      crew_.hands_for(forms_.words() + undiscovered_ * vertex_cost + unexplored_arcs_);
  plan_.clear();
  crew_.deal(hands, pull_bounds_.size() - 1, [&](std::size_t worker, std::size_t block) {
    pull_block(worker, {pull_bounds_[block], pull_bounds_[block + 1]}, front);
  });
  plan_.close(hands);

  const vertex* const sources = graph_.in().targets().data();
  plan_.deal([&](std::size_t, std::span<const arc_run> rest_of_hubs) {
    for (const arc_run& run : rest_of_hubs) {
      if ((std::atomic_ref(next_[run.owner / word_bits]) & bit_of(run.owner)) != 0) continue;
      const auto is_in_front = [=](vertex from) { return has_bit(front, from); };
      if (std::ranges::any_of(std::span(sources + run.first, run.count), is_in_front)) {
        claim_bit(next_, run.owner);
      }
    }
  });
}

void search::pull_block(std::size_t worker, range words, const std::uint64_t* front) {
  const std::uint64_t* const offsets = graph_.in().offsets().data();
  const vertex* const sources = graph_.in().targets().data();
  std::uint64_t* const next = next_.data();

  std::array<vertex, block_words * word_bits> lookers;
  std::size_t count = 0;
  std::size_t candidates = 0;
  for (const std::size_t word : words) {
    std::uint64_t sourceless = sourceless_[word];
    for_each_bit(~(discovered_[word] | sourceless), word, [&](vertex v) {
      const bool has_arcs = offsets[v] != offsets[v + 1];
      sourceless |= std::uint64_t{!has_arcs} << (v % word_bits);
      lookers[count] = v;
      count += has_arcs;
      ++candidates;
    });
    sourceless_[word] = sourceless;
    next[word] = 0;
  }
  workers_[worker].sourceless += candidates - count;

  // The first arc often settles it. Trying that without a branch keeps many lists under way.
  constexpr std::size_t lead = 32;
  std::size_t left = 0;
  for (std::size_t i = 0; i < count; ++i) {
    __builtin_prefetch(sources + offsets[lookers[std::min(i + lead, count - 1)]]);
    const vertex v = lookers[i];
    const bool is_found = has_bit(front, sources[offsets[v]]);
    next[v / word_bits] |= std::uint64_t{is_found} << (v % word_bits);
    lookers[left] = v;
    left += !is_found;
  }

  for (std::size_t i = 0; i < left; ++i) {
    __builtin_prefetch(sources + offsets[lookers[std::min(i + lead / 2, left - 1)]] + 8);
    const vertex v = lookers[i];
    const std::uint64_t stop = std::min(offsets[v + 1], offsets[v] + arc_run::longest);
    std::uint64_t arc = offsets[v] + 1;
    while (arc < stop && !has_bit(front, sources[arc])) ++arc;
    if (arc < stop) {
      next[v / word_bits] |= bit_of(v);
    } else if (stop < offsets[v + 1]) {
      plan_.add(worker, v, {stop, offsets[v + 1]});
    }
  }
}

// Makes the frontier of the undiscovered vertices in the workers' marks, or else in `next_`.
void search::harvest(vertex_set& front, report found, bool from_marks) {
  const std::uint64_t* const offsets = graph_.out().offsets().data();
  next_.resize(forms_.words());
  const std::size_t hands = crew_.hands_for(forms_.words() * vertex_cost);
  crew_.sweep(hands, forms_.words(), block_words, [&](std::size_t worker, range words) {
    if (from_marks) {
      for (const std::size_t word : words) next_[word] = 0;
      for (worker_state& each : workers_) {
        if (each.marks.empty()) continue;
        for (const std::size_t word : words) next_[word] |= std::exchange(each.marks[word], 0);
      }
    }
    std::array<vertex, block_words * word_bits> fresh;
    std::size_t count = 0;
    std::uint64_t arcs = 0;
    for (const std::size_t word : words) {
      next_[word] &= ~discovered_[word];
      discovered_[word] |= next_[word];
      for_each_bit(next_[word], word, [&](vertex v) {
        fresh[count++] = v;
        arcs += offsets[v + 1] - offsets[v];
      });
    }
    workers_[worker].found += count;
    workers_[worker].found_arcs += arcs;
    found({fresh.data(), count});
  });

  front.parts.clear();
  front.bits.swap(next_);
  front.bit_count = front.arcs_from_bits = 0;
  for (worker_state& each : workers_) {
    front.bit_count += std::exchange(each.found, 0);
    front.arcs_from_bits += std::exchange(each.found_arcs, 0);
    sourceless_count_ += std::exchange(each.sourceless, 0);
  }
}

}  // namespace lockstep::graph::traversing
