lockstep_benchmark(rl
  SOURCES main.cpp peer_races.cpp straggler_races.cpp training.cpp training_races.cpp
  LIBRARIES lockstep::rl)
target_compile_definitions(bench_rl PRIVATE LOCKSTEP_PEER_SCRIPTS="${CMAKE_CURRENT_SOURCE_DIR}")
