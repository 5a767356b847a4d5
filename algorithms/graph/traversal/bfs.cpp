// Breadth-first search, level by level. `discover` makes it direction-optimising (Beamer, Asanović
// and Patterson, "Direction-Optimizing Breadth-First Search", 2012); see search.cpp.

#include <algorithm>

#include <lockstep/graph/bfs.hpp>
#include <lockstep/graph/frontier.hpp>

#include "../requirements.hpp"

namespace lockstep::graph {

bfs_result bfs(runtime& rt, const csr_graph& graph, vertex source) {
  require_vertex(graph, source, "the source");
  bfs_result result{.depths = {rt, graph.vertex_count(), {.pages = page_placement::on_demand}}};
  std::uint32_t* const depths = result.depths.data();

  traverse(rt, graph, [&](traversal& walk) {
    walk.for_each_block(
        [&](range block) { std::fill_n(depths + block.start(), block.size(), unreached); });
    depths[source] = 0;
    frontier front = walk.start(source);
    for (std::uint32_t depth = 0; !front.empty(); ++depth) {
      result.reached += front.size();
      result.max_depth = depth;
      walk.discover(front, [=](vertex v) { depths[v] = depth + 1; });
    }
  });
  return result;
}

}  // namespace lockstep::graph
