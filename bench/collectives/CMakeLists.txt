find_package(hwy 1.0 CONFIG REQUIRED)
include(CheckCXXCompilerFlag)
check_cxx_compiler_flag(-march=native LOCKSTEP_HAS_MARCH_NATIVE)

add_library(collectives_course STATIC course.cpp payload.cpp)
target_link_libraries(collectives_course PUBLIC lockstep::lockstep)
lockstep_warnings(collectives_course)

add_library(collectives_peers STATIC gloo.cpp open_mpi.cpp score_sheet.cpp sweep_parts.cpp)
target_link_libraries(collectives_peers PUBLIC collectives_course lockstep_bench_harness)
lockstep_warnings(collectives_peers)

lockstep_benchmark(collectives
  SOURCES bare.cpp main.cpp number_races.cpp openmp.cpp overlap_race.cpp sparse_race.cpp sweep.cpp
  LIBRARIES collectives_peers hwy::hwy OpenMP::OpenMP_CXX)

# Lockstep and Open MPI pick their kernels at run time. These get the same instructions.
if(LOCKSTEP_HAS_MARCH_NATIVE)
  set_source_files_properties(bare.cpp gloo.cpp openmp.cpp payload.cpp
                              PROPERTIES COMPILE_OPTIONS -march=native)
endif()

set_source_files_properties(main.cpp open_mpi.cpp score_sheet.cpp sweep_parts.cpp
                            PROPERTIES COMPILE_OPTIONS -O0)

find_package(MPI QUIET COMPONENTS C)
if(MPI_C_FOUND AND MPIEXEC_EXECUTABLE)
  include(CheckSymbolExists)
  set(CMAKE_REQUIRED_LIBRARIES MPI::MPI_C)
  check_symbol_exists(OPEN_MPI mpi.h LOCKSTEP_MPI_IS_OPEN_MPI)
  unset(CMAKE_REQUIRED_LIBRARIES)
endif()
if(MPI_C_FOUND AND MPIEXEC_EXECUTABLE AND LOCKSTEP_MPI_IS_OPEN_MPI)
  add_executable(open_mpi_ranks open_mpi_ranks.cpp)
  target_compile_definitions(open_mpi_ranks PRIVATE OMPI_SKIP_MPICXX)
  target_link_libraries(open_mpi_ranks PRIVATE collectives_course MPI::MPI_C)
  lockstep_warnings(open_mpi_ranks)
  add_dependencies(collectives_peers open_mpi_ranks)
  set_property(SOURCE open_mpi.cpp PROPERTY COMPILE_DEFINITIONS
    LOCKSTEP_MPIRUN="${MPIEXEC_EXECUTABLE}" LOCKSTEP_MPI_RANKS="$<TARGET_FILE:open_mpi_ranks>")
else()
  message(STATUS
    "Lockstep: the collectives' benchmark leaves out Open MPI (libopenmpi-dev, openmpi-bin)")
endif()

find_path(LOCKSTEP_GLOO_INCLUDE_DIR gloo/allreduce.h)
find_library(LOCKSTEP_GLOO_LIBRARY gloo)
if(LOCKSTEP_GLOO_INCLUDE_DIR AND LOCKSTEP_GLOO_LIBRARY)
  target_include_directories(collectives_peers SYSTEM PRIVATE ${LOCKSTEP_GLOO_INCLUDE_DIR})
  target_link_libraries(collectives_peers PRIVATE ${LOCKSTEP_GLOO_LIBRARY})
  set_property(SOURCE gloo.cpp PROPERTY COMPILE_DEFINITIONS LOCKSTEP_HAS_GLOO)
else()
  message(STATUS "Lockstep: the collectives' benchmark leaves out Gloo (libgloo-dev)")
endif()
