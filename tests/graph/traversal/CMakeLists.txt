lockstep_test(traversal SOURCES algorithms_test.cpp frontier_test.cpp LIBRARIES lockstep::graph)
