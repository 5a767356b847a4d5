lockstep_test(traversal SOURCES algorithms_test.cpp frontier_test.cpp LIBRARIES lockstep::graph)
target_include_directories(test_traversal PRIVATE ${PROJECT_SOURCE_DIR}/algorithms/graph)
