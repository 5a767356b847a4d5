#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include <lockstep/graph/pagerank.hpp>

#include "graph_input.hpp"
#include "shared_flags.hpp"

namespace lockstep::cli {

struct pagerank_flags {
  graph_input input;
  graph::pagerank_options options;
  std::optional<std::string> devices;  ///< Their ids, separated by commas.
  bool double_precision = false;
  std::size_t top = 10;
  std::optional<std::string> output;
};

/// `lockstep graph pagerank`
void run_pagerank(const shared_flags& shared, const pagerank_flags& flags);

}  // namespace lockstep::cli
