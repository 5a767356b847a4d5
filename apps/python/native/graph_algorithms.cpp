// The graph algorithms. Each returns a tuple of its array and its other findings.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <lockstep/graph/bfs.hpp>
#include <lockstep/graph/cdlp.hpp>
#include <lockstep/graph/communities.hpp>
#include <lockstep/graph/pagerank.hpp>
#include <lockstep/graph/sssp.hpp>
#include <lockstep/graph/triangles.hpp>
#include <lockstep/graph/wcc.hpp>

#include "bindings.hpp"
#include "computation.hpp"
#include "conversions.hpp"

namespace lockstep::python {
namespace {

using graph::csr_graph;
using graph::vertex;

template <class Real>
auto run_pagerank(const csr_graph& graph, double damping, std::optional<double> tolerance,
                  std::optional<std::size_t> iterations, std::size_t max_iterations,
                  const std::vector<std::tuple<vertex, double>>& sources,
                  const std::vector<std::string>& devices, std::size_t workers) {
  auto found = compute(workers, [=](computation& job) {
    graph::pagerank_options options{damping, iterations, tolerance, max_iterations};
    for (const auto& [to, weight] : sources) options.sources.push_back({to, weight});
    for (const std::string& id : devices) options.devices.emplace_back(id);
    return graph::pagerank<Real>(job.rt(), graph, options);
  });
  return std::tuple(to_numpy(std::move(found.values)), found.supersteps, found.converged);
}

auto run_bfs(const csr_graph& graph, vertex source, std::size_t workers) {
  auto found = compute(workers, [=](computation& job) { return bfs(job.rt(), graph, source); });
  return std::tuple(to_numpy(std::move(found.depths)), found.reached);
}

auto run_sssp(const csr_graph& graph, vertex source, std::optional<double> delta,
              std::size_t workers) {
  auto found =
      compute(workers, [=](computation& job) { return sssp(job.rt(), graph, source, {delta}); });
  return std::tuple(to_numpy(std::move(found.distances)), found.reached);
}

auto run_wcc(const csr_graph& graph, std::size_t workers) {
  auto found = compute(workers, [=](computation& job) { return wcc(job.rt(), graph); });
  return std::tuple(to_numpy(std::move(found.labels)), found.count);
}

auto run_cdlp(const csr_graph& graph, std::size_t iterations, std::size_t workers) {
  auto found =
      compute(workers, [=](computation& job) { return cdlp(job.rt(), graph, {iterations}); });
  return std::tuple(to_numpy(std::move(found.labels)), found.count);
}

auto run_communities(const csr_graph& graph, bool refines, double resolution, std::uint64_t seed,
                     std::optional<std::size_t> iterations, std::size_t workers) {
  auto found = compute(workers, [=](computation& job) {
    const auto method = refines ? graph::leiden : graph::louvain;
    return method(job.rt(), graph, {resolution, seed, iterations});
  });
  return std::tuple(to_numpy(std::move(found.labels)), found.count, found.modularity);
}

double run_modularity(const csr_graph& graph, const lent_array<vertex>& labels, double resolution,
                      std::size_t workers) {
  return compute(workers, [=](computation& job) {
    return modularity(job.rt(), graph, span_of(labels), resolution);
  });
}

std::uint64_t run_count_triangles(const csr_graph& graph, std::size_t workers) {
  return compute(workers, [=](computation& job) { return count_triangles(job.rt(), graph); });
}

numpy_array<double> run_lcc(const csr_graph& graph, std::size_t workers) {
  return to_numpy(compute(workers, [=](computation& job) { return lcc(job.rt(), graph); }));
}

}  // namespace

void bind_graph_algorithms(nb::module_& module) {
  using namespace nb::literals;
  const auto def_pagerank = [&](const char* name, auto function) {
    module.def(name, function, "graph"_a, "damping"_a, "tolerance"_a, "iterations"_a,
               "max_iterations"_a, "sources"_a, "devices"_a, "workers"_a);
  };
  def_pagerank("pagerank32", &run_pagerank<float>);
  def_pagerank("pagerank64", &run_pagerank<double>);
  module.def("bfs", &run_bfs, "graph"_a, "source"_a, "workers"_a);
  module.def("sssp", &run_sssp, "graph"_a, "source"_a, "delta"_a, "workers"_a);
  module.def("wcc", &run_wcc, "graph"_a, "workers"_a);
  module.def("cdlp", &run_cdlp, "graph"_a, "iterations"_a, "workers"_a);
  module.def("communities", &run_communities, "graph"_a, "refines"_a, "resolution"_a, "seed"_a,
             "iterations"_a, "workers"_a);
  module.def("modularity", &run_modularity, "graph"_a, "labels"_a, "resolution"_a, "workers"_a);
  module.def("count_triangles", &run_count_triangles, "graph"_a, "workers"_a);
  module.def("lcc", &run_lcc, "graph"_a, "workers"_a);
}

}  // namespace lockstep::python
