// The frontier operations, after Ligra (Shun and Blelloch, 2013). The header's templates wrap a
// callback in a loop over one block or batch; all else is decided here.

#include <array>
#include <atomic>
#include <optional>
#include <string>

#include <lockstep/error.hpp>
#include <lockstep/graph/frontier.hpp>

#include "../requirements.hpp"
#include "arc_plan.hpp"
#include "batches.hpp"
#include "crew.hpp"
#include "search.hpp"
#include "set_forms.hpp"

namespace lockstep::graph {
namespace traversing {

struct engine {
  engine(const csr_graph& traversed, std::size_t worker_count)
      : graph(traversed),
        workers(worker_count),
        forms(workers, graph.vertex_count()),
        plan(workers),
        finder(graph, workers, forms, plan) {}

  /// Runs one of the traversal's operations, and leaves nothing of it behind if it throws.
  template <class Operation>
  void perform(const vertex_set& input, const Operation& operation) {
    if (is_busy || (input.graph_size != graph.vertex_count() && input.size() != 0)) refuse(input);
    workers.note_progress();
    is_busy = true;
    try {
      operation();
    } catch (...) {
      forms.discard_drafts();
      finder.discard_marks();
      drafted.clear();
      is_busy = false;
      throw;
    }
    is_busy = false;
  }

  [[noreturn]] void refuse(const vertex_set& input) const {
    if (is_busy) throw error("a traversal's operation was called from the callback of another");
    throw error("the frontier is from a graph of " + std::to_string(input.graph_size) +
                " vertices, but this traversal's has " + std::to_string(graph.vertex_count()));
  }

  const adjacency& lists(heading way) const {
    return way == heading::forward ? graph.out() : graph.in();
  }

  /// Calls `job(worker, range)` for blocks of all the vertices. Returns how many workers took part.
  template <class Job>
  std::size_t sweep_vertices(const Job& job) {
    const std::size_t hands = workers.hands_for(graph.vertex_count());
    workers.sweep(hands, graph.vertex_count(), block_words * word_bits, job);
    return hands;
  }

  const arc_plan& plan_for_all(heading way) {
    std::optional<arc_plan>& kept = whole_plans[graph.directed() && way == heading::backward];
    if (kept) return *kept;
    arc_plan whole(workers);
    whole.clear();
    whole.close(sweep_vertices([&](std::size_t worker, range block) {
      for (const std::size_t v : block) {
        whole.add(worker, static_cast<vertex>(v), lists(way).arcs(static_cast<vertex>(v)));
      }
    }));
    return kept.emplace(std::move(whole));
  }

  /// Makes `set` of the distinct vertices that `kernel(runs, list)` appends for the plan's batches.
  template <class Kernel>
  void collect(vertex_set& set, const arc_plan& work, const Kernel& kernel) {
    drafted.resize(forms.words());
    work.deal([&](std::size_t worker, std::span<const arc_run> batch) {
      std::vector<vertex>& hits = forms.draft(worker);
      std::size_t kept = hits.size();
      kernel(batch, hits);
      for (const vertex v : std::span(hits).subspan(kept)) {
        if (claim_bit(drafted, v)) hits[kept++] = v;
      }
      hits.resize(kept);
    });
    forms.publish(set, work.hands());
    forms.deal(set, [&](std::size_t, std::span<const vertex> block) {
      for (const vertex v : block) {
        // Relaxed: the barrier that ends the job publishes it.
        std::atomic_ref(drafted[v / word_bits]).store(0, std::memory_order_relaxed);
      }
    });
  }

  const csr_graph& graph;
  crew workers;
  set_forms forms;
  arc_plan plan;
  search finder;
  std::array<std::optional<arc_plan>, 2> whole_plans;
  vertex_set::bitmap drafted;  ///< Clear between operations.
  bool is_busy = false;
};

}  // namespace traversing

void traverse(runtime& rt, const csr_graph& graph, function_ref<void(traversal&)> body) {
  traversing::engine engine(graph, rt.workers());
  traversal walk(engine);
  engine.workers.run(rt, [&] { body(walk); });
}

traversal::traversal(traversing::engine& engine) noexcept
    : engine_(engine), discovered_(engine.finder.discovered()) {}

frontier traversal::start(vertices sources) {
  for (const vertex v : sources) require_vertex(engine_.graph, v, "the source");
  frontier front;
  engine_.perform(front.set_, [&] { engine_.finder.start(front.set_, sources); });
  return front;
}

frontier traversal::select_blocks(callback<range, list&> choose) {
  frontier front;
  engine_.perform(front.set_, [&] {
    const std::size_t hands = engine_.sweep_vertices(
        [&](std::size_t worker, range block) { choose(block, engine_.forms.draft(worker)); });
    engine_.forms.publish(front.set_, hands);
  });
  return front;
}

void traversal::filter_blocks(frontier& front, callback<vertices, list&> choose) {
  traversing::set_forms& forms = engine_.forms;
  engine_.perform(front.set_, [&] {
    const std::size_t hands =
        forms.deal(forms.as_lists(front.set_),
                   [&](std::size_t worker, vertices block) { choose(block, forms.draft(worker)); });
    forms.publish(front.set_, hands);
  });
}

void traversal::visit_blocks(const frontier& front, callback<vertices> visit) {
  traversing::set_forms& forms = engine_.forms;
  engine_.perform(front.set_, [&] {
    forms.deal(forms.as_lists(front.set_), [&](std::size_t, vertices block) { visit(block); });
  });
}

void traversal::for_each_block(callback<range> visit) {
  engine_.perform({},
                  [&] { engine_.sweep_vertices([&](std::size_t, range block) { visit(block); }); });
}

void traversal::discover_blocks(frontier& front, callback<vertices> found) {
  engine_.perform(front.set_, [&] { engine_.finder.step(front.set_, found); });
}

void traversal::advance_batches(
    frontier& front, heading way, callback<const adjacency&, runs, list&> push,
    callback<const adjacency&, runs, const std::uint64_t*, list&> pull) {
  // A pull may read every arc, but in order, and its updates stay in one core's cache.
  constexpr std::uint64_t pulled_per_pushed = 4;
  engine_.perform(front.set_, [&] {
    const adjacency& ahead = engine_.lists(way);
    engine_.plan.make(ahead, engine_.forms.as_lists(front.set_), engine_.forms);
    const std::uint64_t whole_cost =
        ahead.targets().size() + engine_.graph.vertex_count() * traversing::vertex_cost;
    if (engine_.plan.cost() * pulled_per_pushed <= whole_cost) {
      engine_.collect(front.set_, engine_.plan,
                      [&](runs batch, list& hits) { push(ahead, batch, hits); });
      return;
    }
    const heading back = way == heading::forward ? heading::backward : heading::forward;
    const std::uint64_t* const members = engine_.forms.as_bits(front.set_);
    engine_.collect(front.set_, engine_.plan_for_all(back), [&](runs batch, list& hits) {
      pull(engine_.lists(back), batch, members, hits);
    });
  });
}

void traversing::batches::for_each(traversal& walk, const frontier& front,
                                   traversal::callback<std::size_t, std::span<const arc_run>> visit,
                                   heading way) {
  engine& state = walk.engine_;
  state.perform(front.set_, [&] {
    state.plan.make(state.lists(way), state.forms.as_lists(front.set_), state.forms);
    state.plan.deal(visit);
  });
}

void traversing::batches::assemble(traversal& walk, frontier& front, std::size_t suppliers,
                                   std::size_t about,
                                   traversal::callback<std::size_t, std::vector<vertex>&> supply) {
  engine& state = walk.engine_;
  set_forms& forms = state.forms;
  state.perform({}, [&] {
    const std::size_t hands = suppliers > 1 ? state.workers.hands_for(about * vertex_cost) : 1;
    if (hands == 1) {
      for (const std::size_t worker : range(0, suppliers)) supply(worker, forms.draft(0));
    } else {
      state.workers.share([&](std::size_t worker) {
        if (worker < suppliers) supply(worker, forms.draft(worker));
      });
    }
    forms.publish(front.set_, hands);
  });
}

}  // namespace lockstep::graph
