lockstep_benchmark(train SOURCES accuracy_races.cpp epoch_race.cpp main.cpp LIBRARIES lockstep::train)
target_compile_definitions(bench_train PRIVATE
  LOCKSTEP_TORCH_PEER="${CMAKE_CURRENT_SOURCE_DIR}/torch_peer.py")
