// Vertex programs (Malewicz et al., "Pregel: A System for Large-Scale Graph Processing", 2010).
//
// A superstep first settles how the last one's posts travel. As in Ligra (Shun and Blelloch, 2013),
// a few are pushed to their recipients, and many are left for every vertex to pull. Either way a
// vertex learns the same ascending list of posters, and letters are sorted into that order too, so
// nothing is combined in order of arrival and no atomic operation is needed.
//
// lockstep/graph/detail/program_body.hpp explains the terms.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <exception>
#include <string>
#include <utility>
#include <vector>

#include <lockstep/error.hpp>
#include <lockstep/graph/detail/program_body.hpp>

#include "agenda.hpp"
#include "block_map.hpp"
#include "courier.hpp"
#include "push.hpp"
#include "routing_state.hpp"
#include "tasks.hpp"

namespace lockstep::detail::pregel {
namespace {

// Writing, sorting and reading a notice takes about as long as pulling over this many arcs.
constexpr std::uint64_t notice_cost = 10;
// More tasks even out wrong estimates of cost. Each keeps buffers of its own.
constexpr std::size_t tasks_per_worker = 16;

class engine {
 public:
  engine(runtime& rt, const graph::csr_graph& graph, program_body& program, const settings& how)
      : rt_(rt),
        graph_(graph),
        program_(program),
        how_(how),
        map_(graph, program.combines()),
        state_{.awake = {}, .posted = no_marks(), .letters = mail(program.letter_size())},
        next_posted_(no_marks()),
        crew_(tasks_per_worker * rt.workers()),
        agenda_(map_, crew_.size()) {
    program.make_room(crew_.size(), map_.blocks().size(), map_.pieces().size());
    for (const std::size_t group : range(0, map_.group_count())) {
      state_.awake.push_back(map_.members(group));
    }
    for (const std::size_t block : range(0, map_.blocks().size())) {
      active_.push_back({block, {.awake = map_.vertices_of(map_.blocks()[block].groups).size()}});
    }
  }

  outcome run() {
    while (true) {
      activity total;
      for (const active_block& each : active_) total += each.marks;
      if (total.awake == 0 && total.copies() == 0 && state_.letters.size() == 0) break;
      if (state_.superstep == how_.max_supersteps) return {state_.superstep, false};

      const traffic routes = route(total);
      agenda_.draw_up(active_, state_.letters, notices_, routes.pulled);
      combine_hubs(routes);
      run_jobs(routes);
      if (end_superstep()) break;
    }
    return {state_.superstep, true};
  }

 private:
  struct task_state {
    courier carrier;
    std::exception_ptr failure;
  };

  post_marks no_marks() const {
    return {std::vector<mask>(map_.group_count()), std::vector<mask>(map_.group_count())};
  }

  bool should_pull(const activity& total) const {
    if (total.copies() == 0) return false;
    if (how_.delivery != graph::delivery::automatic) return how_.delivery == graph::delivery::pull;
    const std::uint64_t arcs = graph_.out().targets().size() * (total.in_copies == 0 ? 1 : 2);
    return notice_cost * total.copies() >= arcs + block_map::vertex_cost * graph_.vertex_count();
  }

  traffic route(const activity& total) {
    const bool pulled = should_pull(total);
    notices_.clear();
    if (!pulled && total.copies() != 0) {
      push_posts(rt_, graph_, map_, state_.posted, active_, notices_);
    }
    return {graph_, map_, state_, notices_, program_.combines(), pulled, total};
  }

  /// Calls `work(task)` for each task. Tasks are in vertex order, so rethrowing the first one's
  /// exception gives the same one on any number of workers.
  template <class Work>
  void for_each_task(std::size_t tasks, const Work& work) {
    run_tasks(rt_, tasks, [&](std::size_t task) {
      try {
        work(task);
      } catch (...) {
        crew_[task].failure = std::current_exception();
      }
    });
    for (const task_state& each : std::span(crew_).first(tasks)) {
      if (each.failure) std::rethrow_exception(each.failure);
    }
  }

  void combine_hubs(const traffic& routes) {
    pieces_.clear();
    for (const job& work : agenda_.jobs()) {
      for (const std::size_t piece : map_.blocks()[work.block].pieces) {
        pieces_.emplace_back(&work, piece);
      }
    }
    if (pieces_.empty()) return;
    const std::size_t tasks = std::min(agenda_.tasks(), pieces_.size());
    for_each_task(tasks, [&](std::size_t task) {
      courier& carrier = crew_[task].carrier;
      for (const std::size_t i : share_of(pieces_.size(), task, tasks)) {
        const auto [work, piece] = pieces_[i];
        carrier.start(routes, *work);
        program_.combine_piece(piece, carrier.parcel_for(map_.pieces()[piece]));
      }
    });
  }

  void run_jobs(const traffic& routes) {
    next_active_.resize(agenda_.jobs().size());
    for_each_task(agenda_.tasks(), [&](std::size_t task) {
      courier& carrier = crew_[task].carrier;
      carrier.order().task = task;
      for (const std::size_t j : agenda_.jobs_of(task)) {
        if (how_.stop.stop_requested()) {
          throw cancelled("the vertex program was cancelled in superstep " +
                          std::to_string(state_.superstep));
        }
        activity marks;
        for (carrier.start(routes, agenda_.jobs()[j]); carrier.next_group();) {
          marks += record(carrier.order().vertices, program_.run_group(carrier.order()));
        }
        next_active_[j] = {agenda_.jobs()[j].block, marks};
      }
    });
  }

  activity record(range vertices, const group_marks& marks) {
    const auto first = static_cast<vertex>(vertices.start());
    const activity found{.awake = static_cast<std::size_t>(std::popcount(marks.awake)),
                         .out_copies = arcs_of(graph_.out(), first, marks.to_out),
                         .in_copies = arcs_of(graph_.in(), first, marks.to_in)};
    state_.awake[first / group_size] = marks.awake;
    // Marks are wiped only where there were copies, so no others may be left.
    if (found.out_copies != 0) next_posted_.to_out[first / group_size] = marks.to_out;
    if (found.in_copies != 0) next_posted_.to_in[first / group_size] = marks.to_in;
    return found;
  }

  /// Returns whether the program asks to stop.
  bool end_superstep() {
    for (const auto& [block, marks] : active_) {
      const range groups = map_.blocks()[block].groups;
      if (marks.out_copies != 0)
        std::fill_n(&state_.posted.to_out[groups.start()], groups.size(), 0);
      if (marks.in_copies != 0) std::fill_n(&state_.posted.to_in[groups.start()], groups.size(), 0);
    }
    std::swap(state_.posted, next_posted_);
    std::swap(active_, next_active_);

    outboxes_.clear();
    for (const std::size_t task : range(0, agenda_.tasks())) {
      outboxes_.push_back(program_.outbox(task));
    }
    state_.letters.sort(rt_, outboxes_, graph_.vertex_count());
    ++state_.superstep;

    blocks_run_.clear();
    for (const job& work : agenda_.jobs()) blocks_run_.push_back(work.block);
    return program_.end_superstep(agenda_.tasks(), blocks_run_);
  }

  runtime& rt_;
  const graph::csr_graph& graph_;
  program_body& program_;
  const settings& how_;
  const block_map map_;

  routing_state state_;
  std::vector<active_block> active_;  // ascending; holds every block that has a mark in `state_`

  // These matter only within a superstep, and are kept for their memory.
  post_marks next_posted_;
  std::vector<active_block> next_active_;
  std::vector<task_state> crew_;
  agenda agenda_;
  mail notices_{sizeof(address)};
  std::vector<std::pair<const job*, std::size_t>> pieces_;
  std::vector<mail::pile> outboxes_;
  std::vector<std::size_t> blocks_run_;
};

}  // namespace

outcome run_supersteps(runtime& rt, const graph::csr_graph& graph, program_body& program,
                       const settings& how) {
  return engine(rt, graph, program, how).run();
}

void refuse_target(const graph::csr_graph& graph, vertex from, std::size_t superstep,
                   std::size_t to) {
  const std::string index = std::to_string(from);
  const std::string name = graph.name(from);
  throw error("vertex " + index + (name == index ? "" : " (named " + name + ")") +
              " sent a message to vertex " + std::to_string(to) + " in superstep " +
              std::to_string(superstep) + ", but the graph has only " +
              std::to_string(graph.vertex_count()) + " vertices, numbered from 0");
}

}  // namespace lockstep::detail::pregel
