#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <lockstep/graph/csr_graph.hpp>
#include <lockstep/range.hpp>
#include <lockstep/runtime.hpp>

#include "schedule.hpp"

namespace lockstep::graph {

/// What one device holds of a graph: consecutive tasks, and the rows that they update.
///
/// It keeps the shares of its own rows and of its ghosts, the other rows that its arcs come from,
/// as columns in the order of the rows. So each other part's ghosts arrive in one copy.
///
///     0 (always zero, for padding) | earlier ghosts | own rows | later ghosts
struct graph_part {
  /// Shares that go from another part's outbox to this one's columns in every superstep.
  struct delivery {
    std::size_t sender;
    std::size_t outbox_start;
    range columns;
  };

  range tasks;
  range rows;
  range quads;
  std::size_t hubs;                        ///< They are its first rows,
  std::size_t pieces;                      ///< and these its first tasks.
  std::vector<std::uint32_t> ghosts = {};  ///< Rows, ascending.
  std::uint32_t own_column = 1;            ///< That of the first own row.
  std::vector<std::uint32_t> outbox = {};  ///< The columns that it sends, receiver by receiver.
  std::vector<delivery> deliveries = {};

  std::size_t columns() const { return 1 + ghosts.size() + rows.size(); }
};

/// Cuts a schedule into parts of about equal cost, one for each device. No hub is divided and no
/// part is empty, so a small graph may have fewer.
std::vector<graph_part> partition(runtime& rt, const adjacency& in, const device_schedule& schedule,
                                  std::size_t devices);

}  // namespace lockstep::graph
