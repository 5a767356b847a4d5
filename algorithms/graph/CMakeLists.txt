find_package(ZLIB REQUIRED)

lockstep_library(lockstep_graph graph
  csr_graph.cpp
  generate.cpp
  graph_builder.cpp
  read/block_parser.cpp
  read/byte_stream.cpp
  read/edge_list.cpp
  read/file_format.cpp
  read/gunzip.cpp
  read/load.cpp
  read/matrix_market.cpp
  read/name_table.cpp
  read/other_formats.cpp
  read/parsed_edges.cpp
  read/row.cpp
  read/text_file.cpp
  read/utf16.cpp
  requirements.cpp
  row_builder.cpp
  size_limit.cpp
  vertex_names.cpp)
target_include_directories(lockstep_graph SYSTEM PRIVATE ${LOCKSTEP_Random123_philox_h})
target_link_libraries(lockstep_graph PRIVATE ZLIB::ZLIB)

add_subdirectory(cdlp)
add_subdirectory(communities)
add_subdirectory(binary)
add_subdirectory(pagerank)
add_subdirectory(programs)
add_subdirectory(traversal)
add_subdirectory(triangles)
