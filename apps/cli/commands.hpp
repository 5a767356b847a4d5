#pragma once

#include "command.hpp"

namespace lockstep::cli {

command pagerank_command();  // lockstep graph pagerank
command train_command();     // lockstep rl train
command eval_command();      // lockstep rl eval
command list_command();      // lockstep rl list
command devices_command();   // lockstep devices
command topo_command();      // lockstep topo

}  // namespace lockstep::cli
