add_executable(bridged_nodes bridged_nodes.cpp)
target_include_directories(bridged_nodes PRIVATE ${PROJECT_SOURCE_DIR}/bench)
target_link_libraries(bridged_nodes PRIVATE collectives_course lockstep::mpi)
lockstep_warnings(bridged_nodes)

lockstep_benchmark(nodes SOURCES main.cpp LIBRARIES collectives_peers)
add_dependencies(bench_nodes bridged_nodes open_mpi_ranks)
target_compile_definitions(bench_nodes PRIVATE
  LOCKSTEP_MPIRUN="${LOCKSTEP_MPIRUN}"
  LOCKSTEP_BRIDGED_NODES="$<TARGET_FILE:bridged_nodes>"
  LOCKSTEP_MPI_RANKS="$<TARGET_FILE:open_mpi_ranks>")
target_compile_options(bench_nodes PRIVATE -O0)
