lockstep_benchmark(graph
  SOURCES child_process.cpp gap.cpp load_races.cpp main.cpp pagerank_races.cpp program_races.cpp
  SOURCES child_process.cpp gap.cpp load_races.cpp main.cpp pagerank_races.cpp
          traversal_races.cpp
  SOURCES child_process.cpp clustering_races.cpp gap.cpp load_races.cpp main.cpp pagerank_races.cpp
  LIBRARIES lockstep::graph)
