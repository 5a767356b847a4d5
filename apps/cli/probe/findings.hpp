#pragma once

#include <optional>
#include <string>
#include <vector>

#include "probe/bandwidth.hpp"
#include "probe/costs.hpp"
#include "probe/latency.hpp"
#include "probe/links.hpp"
#include "probe/nodes.hpp"
#include "tuning/tuning_file.hpp"

namespace lockstep::cli {

/// All that `lockstep probe` measures.
struct probe_findings {
  support::tuning tuning;
  std::optional<std::string> unpinned_reason;
  latency_map latency;
  bandwidth_map bandwidth;
  std::optional<std::vector<device_link>> links;  ///< Unless they were left out.
  std::optional<threshold_evidence> evidence;     ///< Unless there is only one worker.
  std::optional<node_map> nodes;                  ///< Under a launcher.
};

/// Fits 100 columns on any machine of up to sixteen NUMA nodes.
std::string draw_findings(const probe_findings& found, bool in_colour);

}  // namespace lockstep::cli
