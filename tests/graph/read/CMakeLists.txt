lockstep_test(graph_read
  SOURCES adjacency_test.cpp attributes_test.cpp edge_list_test.cpp large_files_test.cpp
          limits_test.cpp table_test.cpp
  LIBRARIES lockstep::graph ZLIB::ZLIB)
