#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include <lockstep/function_ref.hpp>
#include <lockstep/graph/csr_graph.hpp>
#include <lockstep/graph/detail/arc_run.hpp>
#include <lockstep/graph/detail/vertex_set.hpp>
#include <lockstep/runtime.hpp>

namespace lockstep::graph {
namespace traversing {
struct batches;
struct engine;
}  // namespace traversing

class traversal;

/// Calls `body(traversal&)` once, on this thread, while the runtime's other workers stand by to
/// share the traversal's large operations. Small ones cost them nothing.
///
/// It runs on ranks, so any thread may call it, but not from inside the runtime's own work, where
/// it throws `error`. What `body` throws comes out as itself, and the runtime stays usable.
void traverse(runtime& rt, const csr_graph& graph, function_ref<void(traversal&)> body);

/// A set of one graph's vertices. Operations change it in place, so copy it to keep it.
class frontier {
 public:
  std::size_t size() const noexcept { return set_.size(); }
  bool empty() const noexcept { return size() == 0; }

 private:
  friend traversal;
  friend traversing::batches;
  detail::vertex_set set_;
};

/// Whether arcs are followed from their tails to their heads, or against their direction.
enum class heading { forward, backward };

/// Operations on frontiers. Only the body of `traverse` may call them; one that is called from a
/// callback, or with a frontier from a graph of another size, throws `error`.
///
/// Callbacks run on several workers at once and in no fixed order. Each operation is a superstep:
/// its callbacks see all that came before it, and what they write is visible after it. Results are
/// the same on any number of workers if the order of the calls cannot change them; see
/// docs/frontiers.md.
///
/// If a callback throws, some calls are skipped and the exception comes out of the operation. The
/// frontier, and which vertices count as discovered, are then unspecified.
class traversal {
  struct any_vertex {
    constexpr bool operator()(vertex) const noexcept { return true; }
  };

 public:
  traversal(const traversal&) = delete;
  traversal& operator=(const traversal&) = delete;

  /// The frontier of these vertices, which become the only discovered ones. Throws `error` if the
  /// graph lacks one.
  frontier start(std::span<const vertex> sources);
  frontier start(vertex source) { return start(std::span(&source, 1)); }

  /// The frontier of all the vertices for which `chosen(v)` holds.
  template <class Chosen = any_vertex>
  frontier select(const Chosen& chosen = {}) {
    return select_blocks([&](range block, list& kept) { keep_chosen(block, chosen, kept); });
  }

  /// Keeps the vertices for which `chosen(v)` holds.
  template <class Chosen>
  void filter(frontier& front, const Chosen& chosen) {
    filter_blocks(front, [&](vertices block, list& kept) { keep_chosen(block, chosen, kept); });
  }

  /// Calls `visit(v)` once for each vertex of the frontier.
  template <class Visit>
  void for_each(const frontier& front, const Visit& visit) {
    visit_blocks(front, [&](vertices block) {
      for (const vertex v : block) visit(v);
    });
  }

  /// Calls `visit(range)` for blocks that cover the graph's vertices.
  void for_each_block(function_ref<void(range)> visit);

  /// Moves the frontier on to its out-neighbours that had not been discovered, and calls `found(v)`
  /// once for each of them. It pushes or pulls, whichever looks at fewer arcs.
  template <class Found>
  void discover(frontier& front, const Found& found) {
    discover_blocks(front, [&](vertices block) {
      for (const vertex v : block) found(v);
    });
  }

  /// Whether `start` or `discover` has reached `v`. The callbacks of other operations may ask too.
  bool discovered(vertex v) const noexcept { return detail::has_bit(discovered_, v); }

  /// Calls `update(from, to)`, or `update(from, to, weight)`, for each arc from the frontier to a
  /// vertex for which `wanted(to)` holds, and moves the frontier on to those for which any call
  /// returned true. It pushes from a small frontier and pulls into the wanted vertices from a large
  /// one. Either way, calls for the same `to` may run at once.
  ///
  /// `wanted` is asked any number of times, of any vertex. Updates may make it false, never true.
  template <class Update, class Wanted = any_vertex>
  void advance(frontier& front, const Update& update, const Wanted& wanted = {},
               heading way = heading::forward);

 private:
  using vertices = std::span<const vertex>;
  using runs = std::span<const detail::arc_run>;
  using list = std::vector<vertex>;
  template <class... Args>
  using callback = function_ref<void(Args...)>;

  friend traversing::batches;
  friend void traverse(runtime&, const csr_graph&, callback<traversal&>);
  explicit traversal(traversing::engine& engine) noexcept;

  template <class Block, class Chosen>
  static void keep_chosen(Block block, const Chosen& chosen, list& kept) {
    const std::size_t before = kept.size();
    kept.resize(before + block.size());
    vertex* end = kept.data() + before;
    for (const std::size_t v : block) {
      *end = static_cast<vertex>(v);
      end += chosen(static_cast<vertex>(v)) ? 1 : 0;
    }
    kept.resize(static_cast<std::size_t>(end - kept.data()));
  }

  frontier select_blocks(callback<range, list&> choose);
  void filter_blocks(frontier& front, callback<vertices, list&> choose);
  void visit_blocks(const frontier& front, callback<vertices> visit);
  void discover_blocks(frontier& front, callback<vertices> found);
  void advance_batches(frontier& front, heading way, callback<const adjacency&, runs, list&> push,
                       callback<const adjacency&, runs, const std::uint64_t*, list&> pull);

  traversing::engine& engine_;
  const std::uint64_t* discovered_;
};

template <class Update, class Wanted>
void traversal::advance(frontier& front, const Update& update, const Wanted& wanted, heading way) {
  const auto follow = [&](vertex from, vertex to, const adjacency& lists, std::size_t arc) -> bool {
    if constexpr (std::is_invocable_v<const Update&, vertex, vertex>) {
      return update(from, to);
    } else {
      return update(from, to, lists.weights()[arc]);
    }
  };
  const auto push = [&](const adjacency& lists, runs batch, list& hits) {
    const vertex* const ends = lists.targets().data();
    const auto prefetch = [&](const detail::arc_run& run) { run.prefetch(ends); };
    detail::visit_runs(batch, prefetch, [&](detail::arc_run run) {
      for (const std::size_t arc : run.arcs()) {
        const vertex to = ends[arc];
        if (wanted(to) && follow(run.owner, to, lists, arc)) hits.push_back(to);
      }
    });
  };
  const auto pull = [&](const adjacency& lists, runs batch, const std::uint64_t* from, list& hits) {
    const vertex* const ends = lists.targets().data();
    for (const detail::arc_run run : batch) {
      if (!wanted(run.owner)) continue;
      bool hit = false;
      for (const std::size_t arc : run.arcs()) {
        if (!detail::has_bit(from, ends[arc])) continue;
        hit |= follow(ends[arc], run.owner, lists, arc);
        if (!wanted(run.owner)) break;
      }
      if (hit) hits.push_back(run.owner);
    }
  };
  advance_batches(front, way, push, pull);
}

}  // namespace lockstep::graph
