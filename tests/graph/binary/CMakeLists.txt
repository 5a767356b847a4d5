lockstep_test(graph_binary SOURCES binary_test.cpp LIBRARIES lockstep::graph
              DEFINITIONS LOCKSTEP_STORED_GRAPH="${CMAKE_CURRENT_SOURCE_DIR}/version1.lsg")
target_include_directories(test_graph_binary PRIVATE ${PROJECT_SOURCE_DIR}/algorithms/graph)
