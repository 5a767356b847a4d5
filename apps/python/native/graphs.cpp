// Making, reading and saving graphs. Paths and names cross as bytes.

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <lockstep/graph/csr_graph.hpp>
#include <lockstep/graph/generate.hpp>
#include <lockstep/graph/load.hpp>
#include <lockstep/graph/save.hpp>

#include "bindings.hpp"
#include "computation.hpp"
#include "conversions.hpp"
#include "interrupts.hpp"
#include "keywords.hpp"

namespace lockstep::python {
namespace {

using graph::csr_graph;

graph::direction direction_of(bool is_directed) noexcept {
  return is_directed ? graph::direction::directed : graph::direction::undirected;
}

graph::merging merging_of(bool keeps_least) noexcept {
  return keeps_least ? graph::merging::min : graph::merging::sum;
}

graph::load_options load_options_of(const keyword_dict& settings) {
  using graph::format;
  graph::load_options options;
  std::optional<bool> is_directed;
  std::optional<bool> is_weighted;
  keywords given(settings);
  given.choose<format>("format", options.format,
                       {{"edges", format::edge_list},
                        {"csv", format::edge_list},
                        {"tsv", format::edge_list},
                        {"mtx", format::matrix_market},
                        {"metis", format::metis},
                        {"dimacs", format::dimacs},
                        {"graphalytics", format::graphalytics},
                        {"pajek", format::pajek},
                        {"gml", format::gml},
                        {"graphml", format::graphml},
                        {"binary", format::binary}});
  given.read("directed", is_directed, "True or False");
  given.read("weighted", is_weighted, "True or False");
  given.read("header", options.header, "True or False");
  given.read("from_column", options.from_column, "a name or a number");
  given.read("to_column", options.to_column, "a name or a number");
  given.read("weight_column", options.weight_column, "a name or a number");
  given.read("missing_weight", options.missing_weight, "a number");
  given.choose<char>("decimal", options.decimal_mark, {{".", '.'}, {",", ','}});
  std::optional<std::string> separator;
  given.read("separator", separator, "one character");
  given.finish();

  if (separator && separator->size() != 1) {
    throw nb::value_error("separator must be one ASCII character");
  }
  if (separator) options.separator = separator->front();
  if (is_directed) options.direction = direction_of(*is_directed);
  options.weights = !is_weighted   ? graph::weighting::if_present
                    : *is_weighted ? graph::weighting::required
                                   : graph::weighting::ignored;
  return options;
}

csr_graph load_graph(const nb::bytes& path, const keyword_dict& settings, bool keeps_least,
                     nb::handle on_warning, std::size_t workers) {
  graph::load_options options = load_options_of(settings);
  options.duplicates = merging_of(keeps_least);
  return compute(workers, [=, file = to_bytes(path)](computation& job) {
    graph::load_options heeded = options;
    heeded.on_warning = [&](const std::string& message) {
      job.in_python([&] { on_warning(to_text(message)); });
    };
    return graph::load(job.rt(), file, heeded);
  });
}

csr_graph graph_of_edges(std::size_t vertex_count, const lent_array<graph::vertex>& ends,
                         const std::optional<lent_array<double>>& weights, bool is_directed,
                         bool keeps_least, std::size_t workers) {
  static_assert(sizeof(graph::edge) == 2 * sizeof(graph::vertex));
  return compute(workers, [=](computation& job) {
    const std::span edges(reinterpret_cast<const graph::edge*>(ends.data()), ends.size() / 2);
    const graph::direction kind = direction_of(is_directed);
    if (!weights) return graph::from_edges(job.rt(), vertex_count, edges, kind);
    return graph::from_edges(job.rt(), vertex_count, edges, span_of(*weights), kind,
                             merging_of(keeps_least));
  });
}

/// Nothing, unless every name is how an int64 is spelt.
std::optional<numpy_array<std::int64_t>> names_as_numbers(const csr_graph& graph) {
  std::vector<std::int64_t> numbers(graph.vertex_count());
  {
    const released_gil released;
    for (graph::vertex v = 0; v < numbers.size(); ++v) {
      const std::string name = graph.name(v);
      std::from_chars(name.data(), name.data() + name.size(), numbers[v]);
      if (std::to_string(numbers[v]) != name) return std::nullopt;
    }
  }
  return to_numpy(std::move(numbers));
}

nb::typed<nb::list, nb::str> words_of(const csr_graph& graph, bool wants_labels) {
  nb::list words;
  for (graph::vertex v = 0; v < graph.vertex_count(); ++v) {
    words.append(to_text(wants_labels ? graph.label(v) : std::string_view(graph.name(v)),
                         "surrogateescape"));
  }
  return words;
}

template <class T>
numpy_array<const T> view_within(const csr_graph& owner, std::span<const T> values) {
  return {values.data(), {values.size()}, nb::find(owner)};
}

numpy_array<double> weights_of(const csr_graph& graph) {
  std::vector<double> weights(graph.out().targets().size());
  graph.out().weights().visit([&](auto stored) {
    const released_gil released;
    for (std::size_t arc = 0; arc < weights.size(); ++arc) weights[arc] = stored[arc];
  });
  return to_numpy(std::move(weights));
}

}  // namespace

void bind_graphs(nb::module_& module) {
  using namespace nb::literals;

  nb::class_<csr_graph>(module, "Graph")
      .def("vertex_count", &csr_graph::vertex_count)
      .def("edge_count", &csr_graph::edge_count)
      .def("merged_duplicates", &csr_graph::merged_duplicates)
      .def("directed", &csr_graph::directed)
      .def("weighted", &csr_graph::weighted)
      .def("has_labels", &csr_graph::has_labels)
      .def("find",
           [](const csr_graph& self, const nb::bytes& name) { return self.find(to_bytes(name)); })
      .def("names_as_numbers", &names_as_numbers)
      .def("words", &words_of, "labels"_a)
      .def(
          "offsets",
          [](const csr_graph& self, bool is_inward) {
            return view_within(self, (is_inward ? self.in() : self.out()).offsets());
          },
          "inward"_a)
      .def("targets", [](const csr_graph& self) { return view_within(self, self.out().targets()); })
      .def("weights", &weights_of)
      .def("save", [](const csr_graph& self, const nb::bytes& path, std::size_t workers) {
        compute(workers, [self, file = to_bytes(path)](computation& job) {
          graph::save(job.rt(), self, file);
          return true;
        });
      });

  module.def("load_graph", &load_graph, "path"_a, "settings"_a, "keeps_least"_a, "on_warning"_a,
             "workers"_a);
  module.def("graph_of_edges", &graph_of_edges, "vertex_count"_a, "ends"_a, "weights"_a.none(),
             "directed"_a, "keeps_least"_a, "workers"_a);
  module.def(
      "generate_graph",
      [](const std::string& recipe, std::uint64_t seed, bool is_directed, bool is_weighted,
         std::size_t workers) {
        return compute(workers, [=](computation& job) {
          return graph::generate(job.rt(), recipe, {seed, direction_of(is_directed), is_weighted});
        });
      },
      "recipe"_a, "seed"_a, "directed"_a, "weighted"_a, "workers"_a);
}

}  // namespace lockstep::python
