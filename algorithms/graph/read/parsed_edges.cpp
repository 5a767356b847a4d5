#include "parsed_edges.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <string>

#include <lockstep/graph/load.hpp>

#include "../scratch_pool.hpp"
#include "../size_limit.hpp"

namespace lockstep::graph {
namespace {

/// The numbers that appear in the edges, ascending.
std::vector<std::uint32_t> numbers_in_use(runtime& rt, std::span<const std::span<edge>> pieces,
                                          vertex highest) {
  // A bit is nearly always set already, so the workers mostly share the lines without writing.
  // The end of the loop orders the relaxed operations before the reads that follow.
  std::vector<std::atomic<std::uint64_t>> seen(highest / 64 + 1);
  rt.for_each(pieces.size(), [&, words = seen.data()](range chunk) {
    const auto mark = [words](vertex number) {
      const std::uint64_t bit = std::uint64_t{1} << number % 64;
      if ((words[number / 64].load(std::memory_order_relaxed) & bit) == 0) {
        words[number / 64].fetch_or(bit, std::memory_order_relaxed);
      }
    };
    for (std::size_t p : chunk) {
      for (const auto [from, to] : pieces[p]) {
        mark(from);
        mark(to);
      }
    }
  });

  std::vector<std::uint32_t> numbers;
  for (std::size_t word : range(0, seen.size())) {
    for (std::uint64_t bits = seen[word]; bits != 0; bits &= bits - 1) {
      numbers.push_back(static_cast<std::uint32_t>(word * 64) +
                        static_cast<std::uint32_t>(std::countr_zero(bits)));
    }
  }
  return numbers;
}

}  // namespace

void parsed_edges::reserve(std::size_t count) {
  if (room_.size() >= count) return;
  // Twice over, so that a slab lasts for several waves and its last huge page is little waste.
  numa_array<edge> slab(rt_, 2 * count, {.pages = page_placement::on_demand});
  room_ = {slab.data(), slab.size()};
  slabs_.push_back(std::move(slab));
}

std::span<edge> parsed_edges::allocate(std::size_t count, piece_list& list) {
  if (count == 0) return {};
  const std::scoped_lock lock(mutex_);
  list.push_back(room_.first(count));
  room_ = room_.subspan(count);
  return list.back();
}

void parsed_edges::add(std::span<const edge> numbered, name_pairs& named) {
  std::copy(numbered.begin(), numbered.end(), allocate(numbered.size(), numbered_).begin());
  names_.look_up(named, allocate(named.size(), named_));
}

csr_graph parsed_edges::build_matrix(std::size_t size, direction kind) && {
  return build(size, kind, {vertex_names::first_number{1}});
}

csr_graph parsed_edges::build_named(vertex highest, direction kind) && {
  // A table indexed by number beats hashing, as long as it is no larger than the edges themselves.
  std::uint64_t table_limit = std::uint64_t{1} << 20;
  for (const auto& piece : numbered_) table_limit += 2 * piece.size();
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
        for (const auto [from, to] : numbered_[p]) {
          batch.add("", std::to_string(from));
          batch.add("", std::to_string(to));
        }
        names_.look_up(batch, numbered_[p]);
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
      for (edge& e : pieces[p]) e = {map(e.from), map(e.to)};
    }
  });
}

csr_graph parsed_edges::build(std::size_t vertex_count, direction kind, vertex_names names) {
  edge_pieces edges;
  for (const piece_list* list : {&numbered_, &named_}) {
    for (const auto& piece : *list) edges.append(piece);
  }
  edges.storage = std::move(slabs_);
  if (const auto reason = why_too_large(vertex_count, edges.edge_count())) {
    throw load_error(*reason, 0);
  }
  return graph_builder::build(rt_, vertex_count, std::move(edges), kind, std::move(names));
}

}  // namespace lockstep::graph
