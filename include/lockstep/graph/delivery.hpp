#pragma once

namespace lockstep::graph {

/// How a vertex program's messages to all neighbours travel. No result depends on it.
enum class delivery {
  automatic,  ///< Whichever costs less, chosen for each superstep.
  push,       ///< Senders list their recipients, in time and memory for each message.
  pull        ///< Every vertex looks at its neighbours, in time for each arc of the graph.
};

}  // namespace lockstep::graph
