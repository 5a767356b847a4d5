lockstep_test(vertex_programs SOURCES vertex_program_test.cpp LIBRARIES lockstep::graph)
