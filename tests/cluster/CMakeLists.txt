lockstep_test(shared_memory SOURCES named_collective_test.cpp shared_failure_test.cpp
              shared_joining_test.cpp shared_segment_test.cpp)

# One program is the conformance suite of every transport: see processes.hpp.
lockstep_test(conformance
              SOURCES processes.cpp collectives_test.cpp failure_test.cpp ranks_test.cpp
              LIBRARIES nlohmann_json::nlohmann_json)
# ThreadSanitizer does not follow a fork.
if(NOT LOCKSTEP_SANITIZE STREQUAL "thread")
  target_sources(test_conformance PRIVATE own_process_test.cpp)
endif()
if(TARGET plugins)
  target_sources(test_conformance PRIVATE devices_test.cpp)
  add_dependencies(test_conformance plugins)
endif()
if(LOCKSTEP_MPIRUN)
  target_link_libraries(test_conformance PRIVATE lockstep::mpi)
  target_compile_definitions(test_conformance PRIVATE LOCKSTEP_TEST_HAS_MPI)
  lockstep_mpi_test(conformance_mpi 4 $<TARGET_FILE:test_conformance> "~[forks]~[huge]")
endif()
