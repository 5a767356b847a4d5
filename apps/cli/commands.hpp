#pragma once

#include "command.hpp"

namespace lockstep::cli {

// lockstep graph
command info_command();
command pagerank_command();
command bfs_command();
command sssp_command();
command wcc_command();
command cdlp_command();
command louvain_command();
command leiden_command();
command triangles_command();
command lcc_command();
command generate_command();
command convert_command();

// lockstep rl
command train_command();
command eval_command();
command list_command();

command training_command();
command predict_command();
command devices_command();
command probe_command();
command report_command();
command topo_command();

}  // namespace lockstep::cli
