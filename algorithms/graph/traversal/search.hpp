// The steps of a direction-optimising search (Beamer, Asanović and Patterson, 2012), over a bitmap
// of the discovered vertices, which stays in cache where an array of depths would not.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <lockstep/function_ref.hpp>
#include <lockstep/graph/csr_graph.hpp>

#include "arc_plan.hpp"
#include "crew.hpp"
#include "set_forms.hpp"

namespace lockstep::graph::traversing {

class search {
 public:
  using report = function_ref<void(std::span<const vertex>)>;

  search(const csr_graph& graph, crew& workers, set_forms& forms, arc_plan& plan);

  const std::uint64_t* discovered() const noexcept { return discovered_.data(); }

  void start(vertex_set& front, std::span<const vertex> sources);
  void step(vertex_set& front, report found);

  /// Forgets what a step that threw had marked.
  void discard_marks() noexcept;

 private:
  struct alignas(worker_spacing) worker_state {
    vertex_set::bitmap marks;  ///< Made when first needed, and clear between steps.
    std::size_t found = 0;
    std::uint64_t found_arcs = 0;
    std::size_t sourceless = 0;
  };

  bool pull_is_cheaper(std::size_t front_size, std::uint64_t front_arcs) const;
  void push_to_lists(vertex_set& front, report found);
  void push_to_marks();
  void prepare_pull();
  void pull(const std::uint64_t* front);
  void pull_block(std::size_t worker, range words, const std::uint64_t* front);
  void harvest(vertex_set& front, report found, bool from_marks);

  const csr_graph& graph_;
  crew& crew_;
  set_forms& forms_;
  arc_plan& plan_;
  std::vector<worker_state> workers_;

  vertex_set::bitmap discovered_;
  vertex_set::bitmap next_;
  /// Vertices that a pull found to have no in-arcs, and the bits after the last vertex.
  vertex_set::bitmap sourceless_;
  std::vector<std::size_t> pull_bounds_;  ///< The first word of each block, and then the end.

  // Estimates, which only choose the direction.
  std::size_t undiscovered_;
  std::size_t sourceless_count_ = 0;
  std::uint64_t unexplored_arcs_;
};

}  // namespace lockstep::graph::traversing
