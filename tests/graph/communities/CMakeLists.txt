lockstep_test(communities SOURCES communities_test.cpp contraction_test.cpp
              LIBRARIES lockstep::graph)
target_include_directories(test_communities PRIVATE ${PROJECT_SOURCE_DIR}/algorithms/graph)
