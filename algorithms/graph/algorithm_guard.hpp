#pragma once

#include <optional>
#include <string_view>

#include <lockstep/graph/csr_graph.hpp>
#include <lockstep/recovery.hpp>

namespace lockstep::graph {

/// The caller's recovery, told which algorithm and graph it serves, or else one that keeps nothing.
class algorithm_guard {
 public:
  algorithm_guard(runtime& rt, recovery* given, std::string_view algorithm, const csr_graph& graph)
      : guard_(given != nullptr ? *given : own_.emplace(rt, recovery_options{})) {
    if (guard_.options().folder.empty()) return;
    guard_.depends_on("the algorithm", algorithm);
    guard_.depends_on("the algorithm's version", layout_version);
    guard_.depends_on("the direction", graph.directed() ? "directed" : "undirected");
    guard_.depends_on("the graph's vertices", graph.out().offsets());
    guard_.depends_on("the graph's edges", graph.out().targets());
    graph.out().weights().visit([this]<class Weights>(Weights weights) {
      if constexpr (std::is_same_v<Weights, unit_weights>) {
        guard_.depends_on("the graph's weights", "none");
      } else {
        guard_.depends_on("the graph's weights", weights);
      }
    });
  }

  recovery& operator*() const noexcept { return guard_; }
  recovery* operator->() const noexcept { return &guard_; }

 private:
  // Of what the algorithms keep, and of how PageRank divides its vertices among devices.
  static constexpr int layout_version = 1;

  std::optional<recovery> own_;
  recovery& guard_;
};

}  // namespace lockstep::graph
