#include "parsed_edges.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <string>

#include "../../graph_builder.hpp"
#include "../../scratch_pool.hpp"

namespace lockstep::graph::readers {
namespace {

using edge_lists = std::span<const parsed_edges::piece>;
using bitmap = std::vector<std::uint64_t>;

template <class Mark>
void mark_ends(edge_lists pieces, range chunk, Mark mark) {
  for (std::size_t p : chunk) {
    for (const auto [from, to] : pieces[p].edges) {
      mark(from / 64, std::uint64_t{1} << from % 64);
      mark(to / 64, std::uint64_t{1} << to % 64);
    }
  }
}

/// Where a number appears only a few times, workers that shared a bitmap would fight for its lines.
bitmap mark_apart(runtime& rt, edge_lists pieces, std::size_t words) {
  std::vector<bitmap> parts(rt.workers());
  rt.for_each(
      parts.size(),
      [&](range chunk) {
        bitmap& own = parts[chunk.start()];
        own.resize(words);
        mark_ends(pieces, even_part(pieces.size(), parts.size(), chunk.start()),
                  [seen = own.data()](std::size_t word, std::uint64_t bit) { seen[word] |= bit; });
      },
      {.grain = 1});
  rt.for_each(words, [&](range chunk) {
    for (const bitmap& other : std::span(parts).subspan(1)) {
      for (std::size_t word : chunk) parts[0][word] |= other[word];
    }
  });
  return std::move(parts[0]);
}

/// The end of the loop orders the relaxed operations before the reads that follow.
bitmap mark_together(runtime& rt, edge_lists pieces, std::size_t words) {
  bitmap all(words);
  rt.for_each(pieces.size(), [&](range chunk) {
    mark_ends(pieces, chunk, [seen = all.data()](std::size_t word, std::uint64_t bit) {
      const std::atomic_ref bits(seen[word]);
      if ((bits.load(std::memory_order_relaxed) & bit) == 0) {
        bits.fetch_or(bit, std::memory_order_relaxed);
      }
    });
  });
  return all;
}

/// The numbers that appear in the edges, ascending.
std::vector<std::uint32_t> numbers_in_use(runtime& rt, edge_lists pieces, vertex highest) {
  std::size_t edges = 0;
  for (const parsed_edges::piece& each : pieces) edges += each.edges.size();
  const std::size_t words = highest / 64 + 1;
  const bool has_room = rt.workers() * words * sizeof(std::uint64_t) <= edges;  // a byte an edge
  const bitmap seen = has_room ? mark_apart(rt, pieces, words) : mark_together(rt, pieces, words);

  std::size_t count = 0;
  for (const std::uint64_t bits : seen) count += static_cast<std::size_t>(std::popcount(bits));
  std::vector<std::uint32_t> numbers;
  numbers.reserve(count);
  for (std::size_t word : range(0, words)) {
    for (std::uint64_t bits = seen[word]; bits != 0; bits &= bits - 1) {
      numbers.push_back(static_cast<std::uint32_t>(word * 64) +
                        static_cast<std::uint32_t>(std::countr_zero(bits)));
    }
  }
  return numbers;
}

}  // namespace

void parsed_edges::reserve(std::size_t count, bool weighted) {
  if (room_.edges.size() >= count && room_.weights.empty() != weighted) return;
  // Twice over, so that a slab lasts for several waves and its last huge page is little waste.
  const auto add_slab = [&]<class T>(std::vector<numa_array<T>>& slabs) {
    slabs.push_back(numa_array<T>(rt_, 2 * count, {.pages = page_placement::on_demand}));
    return std::span<T>(slabs.back().data(), slabs.back().size());
  };
  room_ = {add_slab(slabs_), weighted ? add_slab(weight_slabs_) : std::span<double>()};
}

std::span<edge> parsed_edges::allocate(std::size_t count, std::span<const double> weights,
                                       piece_list& list) {
  if (count == 0) return {};
  piece place;
  {
    const std::scoped_lock lock(mutex_);
    place = {room_.edges.first(count), room_.weights.first(weights.size())};
    room_ = {room_.edges.subspan(count), room_.weights.subspan(weights.size())};
    list.push_back(place);
  }
  std::ranges::copy(weights, place.weights.begin());
  return place.edges;
}

void parsed_edges::add(std::span<const edge> numbered, std::span<const double> weights) {
  std::ranges::copy(numbered, allocate(numbered.size(), weights, numbered_).begin());
}

void parsed_edges::add(name_pairs& named, std::span<const double> weights) {
  names_.look_up(named, allocate(named.size(), weights, named_));
}

void parsed_edges::keep_only_vertices() {
  for (piece_list* list : {&numbered_, &named_}) {
    for (piece& each : *list) each.only_vertices = true;
  }
}

void parsed_edges::clear() {
  names_.clear();
  slabs_.clear();
  weight_slabs_.clear();
  room_ = {};
  numbered_.clear();
  named_.clear();
}

csr_graph parsed_edges::build_indexed(std::size_t vertex_count, direction kind) && {
  return build(vertex_count, kind, {vertex_names::first_number{1}});
}

csr_graph parsed_edges::build_named(vertex highest, direction kind) && {
  // A table indexed by number beats hashing, as long as it is no larger than the edges themselves.
  std::uint64_t table_limit = std::uint64_t{1} << 20;
  for (const piece& each : numbered_) table_limit += 2 * each.edges.size();
  if (named_.empty() && highest < table_limit) return build_from_numbers(highest, kind);

  turn_numbers_into_names();
  auto [by_ticket, names] = names_.sort(rt_);
  relabel(named_, [table = by_ticket.data()](vertex ticket) { return table[ticket]; });
  const std::size_t vertex_count = names_.size();
  names_.clear();
  return build(vertex_count, kind, std::move(names));
}

csr_graph parsed_edges::build_from_numbers(vertex highest, direction kind) {
  std::vector<std::uint32_t> numbers = numbers_in_use(rt_, numbered_, highest);
  const std::size_t count = numbers.size();
  if (count == 0) return build(0, kind, {});
  const vertex lowest = numbers.front();
  if (highest - lowest == count - 1) {
    if (lowest != 0) relabel(numbered_, [lowest](vertex number) { return number - lowest; });
    return build(count, kind, {vertex_names::first_number{lowest}});
  }
  {
    numa_array<vertex> by_number(rt_, std::size_t{highest} + 1);
    rt_.for_each(count, [&](range chunk) {
      for (std::size_t v : chunk) by_number[numbers[v]] = static_cast<vertex>(v);
    });
    relabel(numbered_, [table = by_number.data()](vertex number) { return table[number]; });
  }
  return build(count, kind, {vertex_names::numbers::adopt(std::move(numbers))});
}

void parsed_edges::turn_numbers_into_names() {
  scratch_pool<name_pairs> pool;
  rt_.for_each(numbered_.size(), [&](range chunk) {
    pool.with([&](name_pairs& batch) {
      for (std::size_t p : chunk) {
        batch.clear();
        for (const auto [from, to] : numbered_[p].edges) {
          batch.add("", std::to_string(from));
          batch.add("", std::to_string(to));
        }
        names_.look_up(batch, numbered_[p].edges);
      }
    });
  });
  named_.insert(named_.end(), numbered_.begin(), numbered_.end());
  numbered_.clear();
}

template <class Map>
void parsed_edges::relabel(const piece_list& pieces, Map map) {
  rt_.for_each(pieces.size(), [&](range chunk) {
    for (std::size_t p : chunk) {
      for (edge& e : pieces[p].edges) e = {map(e.from), map(e.to)};
    }
  });
}

csr_graph parsed_edges::build(std::size_t vertex_count, direction kind, vertex_names names) {
  edge_pieces edges;
  for (const piece_list* list : {&numbered_, &named_}) {
    for (const piece& each : *list) {
      if (!each.only_vertices) edges.append(each.edges, each.weights);
    }
  }
  edges.storage = std::move(slabs_);
  edges.weight_storage = std::move(weight_slabs_);
  if (in_.keeps_weights()) edges.merged_by = in_.options().duplicates;
  in_.check_size({.vertices = vertex_count, .edges = edges.edge_count()}, 0);
  return graph_builder::build(rt_, vertex_count, std::move(edges), kind, std::move(names));
}

}  // namespace lockstep::graph::readers
