// Each input is loaded with weights and without. A refusal is a fine answer; a graph must be sound,
// and the weights must make no difference to its shape.

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>

#include <lockstep/graph/load.hpp>

#include "binary/layout.hpp"
#include "harness.hpp"

namespace lockstep::fuzz {
namespace {

using graph::csr_graph;
using graph::format;

void check_sound(const csr_graph& g, bool any_weights) {
  for (const graph::adjacency* lists : {&g.out(), &g.in()}) {
    for (graph::vertex v = 0; v < g.vertex_count(); ++v) {
      const auto list = lists->neighbours(v);
      require(std::ranges::adjacent_find(list, std::greater_equal()) == list.end(),
              "neighbours ascend");
      require(list.empty() || list.back() < g.vertex_count(), "neighbours are vertices");
      for (std::size_t arc : lists->arcs(v)) {
        require(any_weights || lists->weights()[arc] >= 0, "weights are fit for use");
      }
    }
  }
  constexpr std::size_t named = 16;
  for (graph::vertex v = 0; v < std::min(g.vertex_count(), named); ++v) {
    require(g.find(g.name(v)).has_value(), "a vertex is found by its name");
    require(std::string(g.label(v)).empty() || g.has_labels(), "labels are announced");
  }
}

/// The number is usually the length of the input, so that a seed is just a file.
graph::load_options options_for(std::size_t number, std::optional<format> kind) {
  graph::load_options options = {.format = kind, .memory_limit = 1 << 18};
  const std::size_t choice = number % 16;
  if (choice == 1) options.direction = graph::direction::directed;
  if (choice == 2) options.direction = graph::direction::undirected;
  if (choice == 3) options.any_weights = true;
  if (choice == 4) options.duplicates = graph::merging::min;
  if (choice == 5) options.decimal_mark = ',';
  if (kind != format::edge_list) return options;
  if (choice == 6 || choice == 7) options.header = choice == 6;
  if (choice == 8) options.separator = '\t';
  if (choice == 9) options.from_column = "3";
  if (choice == 10) options.weight_column = "cost";
  return options;
}

void load_both_ways(context& shared, const std::filesystem::path& file,
                    graph::load_options options) {
  const auto try_load = [&](graph::weighting weights) -> std::optional<csr_graph> {
    options.weights = weights;
    try {
      csr_graph g = graph::load(shared.rt, file, options);
      check_sound(g, options.any_weights);
      return g;
    } catch (const load_error& refusal) {
      require(std::string_view(refusal.what()).starts_with(shared.folder.path().native()),
              "a refusal names the file");
      return std::nullopt;
    }
  };
  const auto plain = try_load(graph::weighting::ignored);
  const auto weighted = try_load(graph::weighting::if_present);
  if (!plain || !weighted) return;
  require(!plain->weighted(), "ignored weights are left out");
  require(std::ranges::equal(plain->out().offsets(), weighted->out().offsets()) &&
              std::ranges::equal(plain->out().targets(), weighted->out().targets()),
          "weights do not change the edges");
}

/// A new file each time, since some file systems flush one that is overwritten.
std::filesystem::path as_file(context& shared, const char* name, std::string_view content) {
  remove(shared.folder.path() / name);
  return shared.folder.write(name, content);
}

template <format Kind>
void read_as(context& shared, std::string_view input) {
  load_both_ways(shared, as_file(shared, "input", input), options_for(input.size(), Kind));
}

/// Reaches gzip, UTF-16 and the recognition of formats.
void read_anything(context& shared, std::string_view input) {
  load_both_ways(shared, as_file(shared, "input", input), options_for(input.size(), std::nullopt));
}

/// Form feeds divide the input into the three files.
void read_graphalytics(context& shared, std::string_view input) {
  const graph::load_options options = options_for(input.size(), format::graphalytics);
  for (const char* name : {"g.v", "g.e", "g.properties"}) {
    const std::string_view part = input.substr(0, input.find('\f'));
    as_file(shared, name, part);
    input.remove_prefix(std::min(part.size() + 1, input.size()));
  }
  load_both_ways(shared, shared.folder.path() / "g.e", options);
}

/// Corrects a binary graph's checksums, as anyone who forged one would.
void seal(runtime& rt, std::string& bytes) {
  namespace binary = graph::binary;
  binary::header head{};
  if (bytes.size() < sizeof head) return;
  std::memcpy(&head, bytes.data(), sizeof head);

  graph::graph_parts parts{};
  if (head.has(binary::header::directed)) parts.in.emplace();
  if (head.has(binary::header::listed_numbers)) parts.names.keys = graph::vertex_names::numbers();
  if (head.has(binary::header::word_names)) parts.names.keys = graph::vertex_words();
  if (head.has(binary::header::labelled)) parts.names.labels.emplace();
  std::size_t at = sizeof head;
  binary::for_each_array(
      head, parts, [&]<class T>(detail::shared_array<T>& array, std::uint64_t items) {
        if (at > bytes.size() || items > (bytes.size() - at) / sizeof(T)) return;
        array = {{reinterpret_cast<const T*>(bytes.data() + at), items}, nullptr};
        at += array.size_bytes() + binary::padding_after(array.size_bytes());
      });
  head.body_checksum = binary::body_checksum(rt, head, parts);
  head.header_checksum = head.checksum();
  std::memcpy(bytes.data(), &head, sizeof head);
}

void read_forged_binary(context& shared, std::string_view input) {
  // Its length is all but fixed, so the checksum that is about to be replaced picks the options.
  std::string bytes(input);
  const std::size_t at = offsetof(graph::binary::header, header_checksum);
  const std::size_t choice = at < input.size() ? static_cast<unsigned char>(input[at]) : 0;
  seal(shared.rt, bytes);
  load_both_ways(shared, as_file(shared, "input", bytes), options_for(choice, format::binary));
}

}  // namespace

std::vector<target> graph_targets() {
  return {{"edge_list", read_as<format::edge_list>},
          {"matrix_market", read_as<format::matrix_market>},
          {"metis", read_as<format::metis>},
          {"dimacs", read_as<format::dimacs>},
          {"graphalytics", read_graphalytics},
          {"pajek", read_as<format::pajek>},
          {"gml", read_as<format::gml>},
          {"graphml", read_as<format::graphml>},
          {"binary_graph", read_forged_binary},
          {"any_graph", read_anything}};
}

}  // namespace lockstep::fuzz
