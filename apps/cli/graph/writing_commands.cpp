// convert and generate: each writes a graph to a file.

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include <fmt/core.h>

#include <lockstep/graph/save.hpp>

#include "analysis.hpp"
#include "commands.hpp"

namespace lockstep::cli {
namespace {

struct writing_flags : analysis_flags {
  /// Takes the file's name as a last argument too.
  std::vector<flag> with_output(std::vector<flag> all, const std::string& help) {
    all.push_back(text_flag("OUTPUT", "", output, help));
    all.push_back(text_flag("--output", "FILE", output, "The same").excluding({"OUTPUT"}));
    return all;
  }
};

bool promises_text(std::string_view extension) {
  constexpr std::array<std::string_view, 8> text{".txt", ".el",  ".wel", ".edges",
                                                 ".e",   ".tsv", ".csv", ".mtx"};
  return std::ranges::count(text, extension) > 0;
}

void write_binary(analysis& job, output_file& file) {
  graph::save(job.rt(), job.graph(), [&](std::span<const std::byte> bytes) {
    file.write({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  });
}

std::string text_header(const graph::csr_graph& graph, std::string_view extension) {
  if (extension == ".mtx") {
    return fmt::format("%%MatrixMarket matrix coordinate {0} {1}\n{2} {2} {3}\n",
                       graph.weighted() ? "integer" : "pattern",
                       graph.directed() ? "general" : "symmetric", graph.vertex_count(),
                       graph.edge_count());
  }
  if (extension == ".csv") return graph.weighted() ? "source,target,weight\n" : "source,target\n";
  if (extension == ".el" || extension == ".wel") return "";  // GAP takes no comments.
  return graph.directed() ? "# Directed graph\n" : "# Undirected graph\n";
}

/// For generated graphs, whose names are their indexes and whose weights are whole.
void write_text(analysis& job, std::string_view extension, output_file& file) {
  const graph::csr_graph& graph = job.graph();
  const char separator = extension == ".csv" ? ',' : extension == ".tsv" ? '\t' : ' ';
  const std::size_t first = extension == ".mtx" ? 1 : 0;
  file.write(text_header(graph, extension));
  write_lines(job.rt(), graph.vertex_count(), file, [&](std::string& text, range vertices) {
    const graph::adjacency& out = graph.out();
    for (std::size_t v : vertices) {
      for (std::size_t arc : out.arcs(static_cast<graph::vertex>(v))) {
        if (!graph.directed() && out.targets()[arc] > v) break;
        append_digits(text, first + v);
        append_digits(text += separator, first + out.targets()[arc]);
        if (graph.weighted()) append_digits(text += separator, out.weights()[arc]);
        text += '\n';
      }
    }
  });
}

void run_writer(const shared_flags& shared, const writing_flags& flags, bool as_text) {
  const std::string name = flags.output.value_or("-");
  analysis job(shared, flags);
  job.run("Writing", [&] {
    output_file& file = job.output();
    as_text ? write_text(job, extension_of(name), file) : write_binary(job, file);
    file.commit();
    return true;
  });
  job.report({.headline = fmt::format("Wrote {} to {}", as_text ? "its edges" : "a binary graph",
                                      name == "-" ? "standard output" : name),
              .facts = {{"output", name}}});
}

}  // namespace

command convert_command() {
  const auto flags = std::make_shared<writing_flags>();
  flags->weights = weights_are::kept;
  const auto run = [flags](const shared_flags& shared) {
    graph_input& input = flags->input;
    if (input.recipe && input.file) {
      if (flags->output) throw usage_error("name a graph FILE or --generate one, but not both");
      flags->output = std::exchange(input.file, std::nullopt);
    }
    if (!flags->output) throw usage_error("name the file to write, such as graph.lsg");
    const std::string extension = extension_of(*flags->output);
    if (promises_text(extension) || promises_other_format(extension)) {
      throw usage_error(fmt::format(
          "convert writes Lockstep's binary format, not {}; end the name in .lsg", extension));
    }
    run_writer(shared, *flags, false);
  };
  // With --generate, a lone argument is the output.
  std::vector<flag> all = flags->flags({}, "", "");
  std::ranges::find(all, "--generate", &flag::name)->excluded.clear();
  return {.name = "convert",
          .purpose = "Save a graph in a binary format that opens at once",
          .example = "lockstep graph convert edges.txt.gz edges.lsg --undirected",
          .flags = flags->with_output(std::move(all), "The file to write"),
          .run = run};
}

command generate_command() {
  const auto flags = std::make_shared<writing_flags>();
  flags->weights = weights_are::optional;
  graph_input& input = flags->input;
  const auto run = [flags](const shared_flags& shared) {
    if (!flags->input.recipe) throw usage_error("name a RECIPE, such as kron:16");
    const std::string extension = extension_of(flags->output.emplace(flags->output.value_or("-")));
    if (promises_other_format(extension)) {
      throw usage_error(fmt::format(
          "generate cannot write {}; end the name in .txt, .csv, .mtx or .lsg", extension));
    }
    run_writer(shared, *flags, extension != ".lsg");
  };
  std::vector<flag> own = {
      text_flag("RECIPE", "", input.recipe,
                "kron:S or uniform:S (2^S vertices), or grid:N (N by N)"),
      switch_flag("--directed", input.options.direction, graph::direction::directed,
                  "Edges lead one way"),
      switch_flag("--undirected", input.options.direction, graph::direction::undirected,
                  "Edges lead both ways (default)")
          .excluding({"--directed"}),
      switch_flag("--weighted", flags->weighted, true,
                  "Give each edge a whole weight from 1 to 255")};
  return {.name = "generate",
          .purpose = "Write a synthetic graph",
          .example = "lockstep graph generate kron:20 kron.lsg --weighted --seed 7",
          .flags = flags->with_output(std::move(own),
                                      "FILE.lsg is binary, FILE.mtx Matrix Market, and any other "
                                      "an edge list (default: standard output)"),
          .run = run};
}

}  // namespace lockstep::cli
