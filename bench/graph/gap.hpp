#pragma once

#include <cstddef>
#include <filesystem>
#include <ostream>
#include <string>
#include <vector>

#include <lockstep/graph/csr_graph.hpp>

#include "child_process.hpp"

namespace lockstep::bench {

/// A built copy of the GAP Benchmark Suite (Beamer, Asanović and Patterson).
class gap_suite {
 public:
  /// Throws if `folder` has not been built.
  gap_suite(const std::filesystem::path& folder, std::size_t threads);

  /// Runs a program of the suite with pinned, spinning threads and huge pages, as Lockstep has.
  child_report run(const std::string& program, const std::vector<std::string>& arguments) const;

 private:
  std::filesystem::path folder_;
  std::size_t threads_;
};

/// Writes an undirected graph in GAP's ".sg" format, which GAP takes as it is, arc for arc.
void write_serialized(const graph::csr_graph& graph, std::ostream& file);

/// The same in the ".wsg" format, whose weights are whole numbers of 32 bits.
void write_serialized_with_weights(const graph::csr_graph& graph, std::ostream& file);

/// The seconds of the quickest of the trials that a program of the suite ran.
double quickest_trial(const child_report& report);

}  // namespace lockstep::bench
