lockstep_library(lockstep_mpi mpi
  channel.cpp
  courier.cpp
  doubling.cpp
  hints.cpp
  join.cpp
  letter.cpp
  library.cpp
  network_reducer.cpp
  round.cpp
  switchboard.cpp)
target_include_directories(lockstep_mpi PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
target_compile_definitions(lockstep_mpi PRIVATE LOCKSTEP_VERSION="${PROJECT_VERSION}")
target_link_libraries(lockstep_mpi PUBLIC MPI::MPI_CXX)
target_link_libraries(lockstep_mpi_shared PUBLIC MPI::MPI_CXX)

# Tests and benchmarks start their processes with LOCKSTEP_MPIRUN, which needs Open MPI's launcher.
if(PROJECT_IS_TOP_LEVEL AND MPIEXEC_EXECUTABLE)
  execute_process(COMMAND ${MPIEXEC_EXECUTABLE} --version OUTPUT_VARIABLE launcher ERROR_QUIET)
endif()
if(launcher MATCHES "Open MPI|OpenRTE")
  configure_file(${PROJECT_SOURCE_DIR}/cmake/loopback-mpirun.sh
                 ${PROJECT_BINARY_DIR}/bin/loopback-mpirun @ONLY)
  set(LOCKSTEP_MPIRUN ${PROJECT_BINARY_DIR}/bin/loopback-mpirun PARENT_SCOPE)
elseif(LOCKSTEP_REQUIRE_ALL AND PROJECT_IS_TOP_LEVEL)
  message(FATAL_ERROR "Lockstep: the tests under MPI need Open MPI's mpirun")
elseif(PROJECT_IS_TOP_LEVEL)
  message(STATUS "Lockstep: leaving out the tests under MPI, which need Open MPI's mpirun")
endif()
