lockstep_benchmark(graph
  SOURCES answer_races.cpp child_process.cpp clustering_races.cpp community_races.cpp gap.cpp
          load_races.cpp main.cpp pagerank_races.cpp program_races.cpp traversal_races.cpp
  LIBRARIES lockstep::graph)
target_compile_definitions(bench_graph PRIVATE
  LOCKSTEP_ANSWER_PEER="${CMAKE_CURRENT_SOURCE_DIR}/answer_peer.py"
  LOCKSTEP_COMMUNITIES_PEER="${CMAKE_CURRENT_SOURCE_DIR}/communities_peer.py")
if(TARGET lockstep_cli)
  add_dependencies(bench_graph lockstep_cli)
endif()
