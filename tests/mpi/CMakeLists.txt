# One program: its ordinary cases start its hidden ones under mpirun.
lockstep_test(mpi SOURCES job_test.cpp relay_test.cpp world_test.cpp
              LIBRARIES lockstep::mpi lockstep_internals
              DEFINITIONS LOCKSTEP_MPIRUN="${LOCKSTEP_MPIRUN}"
                          LOCKSTEP_MPI_TESTS="$<TARGET_FILE:test_mpi>")
set_tests_properties(mpi PROPERTIES PROCESSORS 2)

if(TARGET lockstep_cli)
  target_sources(test_mpi PRIVATE command_test.cpp)
  target_link_libraries(test_mpi PRIVATE nlohmann_json::nlohmann_json)
  target_compile_definitions(test_mpi PRIVATE LOCKSTEP_COMMAND="$<TARGET_FILE:lockstep_cli>")
  add_dependencies(test_mpi lockstep_cli)
else()
  target_compile_definitions(test_mpi PRIVATE LOCKSTEP_COMMAND="false")
endif()
