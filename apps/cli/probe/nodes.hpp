// The network between the processes of a launch, as Lockstep's own collectives find it.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace lockstep {
class process_group;
}

namespace lockstep::cli {

/// Between process 0 and another, while the rest wait.
struct node_link {
  std::size_t process = 0;
  std::string host;
  double nanoseconds = 0;           ///< For a small message, one way.
  double gigabytes_per_second = 0;  ///< From process 0.
};

struct node_map {
  std::size_t processes = 0;
  std::size_t bytes = 0;  ///< Of each large transfer.
  std::string host;       ///< Of process 0.
  std::vector<node_link> links;
  double barrier = 0;     ///< Among all, in nanoseconds.
  double all_reduce = 0;  ///< The same, for `bytes` of floats.
};

/// Up to a dozen of the others, from the nearest by number to the last.
std::vector<std::size_t> sample_of_nodes(std::size_t processes);

/// A collective call. Only process 0 gets the links.
node_map measure_nodes(process_group& all, std::size_t bytes);

}  // namespace lockstep::cli
