// What the `lockstep graph` subcommands share: flags, loading, timing and reporting.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json.hpp>

#include <lockstep/recovery.hpp>

#include "checkpoint_flags.hpp"
#include "command.hpp"
#include "graph_input.hpp"
#include "output_file.hpp"
#include "terminal.hpp"
#include "value_table.hpp"

namespace lockstep::cli {

using ordered_json = nlohmann::ordered_json;

/// What an algorithm makes of a file's weights.
enum class weights_are : std::uint8_t {
  unused,
  optional,  ///< Used with --weighted.
  lengths,   ///< Used if present.
  kept       ///< Read if present, whatever they are.
};

struct analysis_flags {
  graph_input input;
  weights_are weights = weights_are::unused;
  bool weighted = false;
  std::size_t top = 10;
  std::optional<std::string> output;
  std::optional<table_style> style;
  bool labels = false;
  bool writes_values = false;  ///< Rather than a graph.
  checkpoint_flags checkpoints;
  std::string_view step;  ///< What lies between two checkpoints. Empty if there can be none.

  /// The flags that fill this in, around a command's own. `value` is what the command finds for
  /// each vertex and `best` what it lists; they are empty if there is no such thing.
  std::vector<flag> flags(std::vector<flag> own, std::string_view value, std::string_view best);
};

struct listed_vertex {
  graph::vertex vertex;
  ordered_json value;
};

struct findings {
  std::string headline;  ///< What was found, in a clause.
  ordered_json facts = ordered_json::object();
  std::string details = {};  ///< More lines for the summary.
  std::string column = {};   ///< Heads the values in `top`. Empty if there is no such list.
  std::vector<listed_vertex> top = {};
  std::optional<double> prepare_seconds = {};  ///< The part of the run to show apart.
  std::string where = {};                      ///< If not on the workers.
};

/// One run of a subcommand.
class analysis {
 public:
  /// Checks that the output and the checkpoints can be written, and then reads the graph.
  analysis(const shared_flags& shared, const analysis_flags& flags);

  runtime& rt() { return rt_; }
  recovery* guard() { return &guard_; }
  const graph::csr_graph& graph() const { return graph_; }
  /// Unset for a generated graph.
  const std::optional<graph::file_facts>& file() const { return file_; }

  /// The vertex that `--source` names, by its name or else by its label.
  graph::vertex source(const std::string& name) const;

  /// Runs the algorithm, timed.
  template <class Work>
  auto run(std::string_view activity, Work work) {
    const progress_note note(activity);
    const auto start = clock::now();
    decltype(work()) result{};
    flags_.checkpoints.run(guard_, flags_.step, [&] { result = work(); });
    run_seconds_ = std::chrono::duration<double>(clock::now() - start).count();
    return result;
  }

  /// Requires `--output`.
  output_file& output() { return output_.value(); }  // NOLINT(bugprone-unchecked-optional-access)

  /// Writes the `--output` file, if there is one.
  void write(const value_column& values);

  /// Prints the summary or the JSON object.
  void report(const findings& found) const;

 private:
  using clock = std::chrono::steady_clock;

  std::optional<output_file> open_output() const;
  graph::csr_graph read_graph();
  void print_json(const findings& found) const;
  void print_summary(const findings& found) const;

  const shared_flags& shared_;
  const analysis_flags& flags_;
  std::optional<output_file> output_;
  runtime rt_;
  recovery guard_;
  std::optional<graph::file_facts> file_;
  double load_seconds_ = 0;
  double run_seconds_ = 0;
  bool wrote_values_ = false;
  graph::csr_graph graph_;
};

}  // namespace lockstep::cli
