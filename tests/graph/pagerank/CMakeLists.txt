lockstep_test(pagerank SOURCES pagerank_test.cpp LIBRARIES lockstep::graph)
