lockstep_library(lockstep_graph graph
  csr_graph.cpp
  generate.cpp
  graph_builder.cpp
  requirements.cpp
  row_builder.cpp
  size_limit.cpp
  vertex_names.cpp)
target_include_directories(lockstep_graph SYSTEM PRIVATE ${LOCKSTEP_Random123_philox_h})

add_subdirectory(cdlp)
add_subdirectory(communities)
add_subdirectory(binary)
add_subdirectory(pagerank)
add_subdirectory(programs)
add_subdirectory(read)
add_subdirectory(traversal)
add_subdirectory(triangles)
