find_package(TBB REQUIRED)
find_package(hwloc REQUIRED)
find_package(hwy CONFIG REQUIRED)

# For the unity sources that clang-tidy is run on.
configure_file(.clang-tidy .clang-tidy COPYONLY)

add_subdirectory(support)

# A test that runs a command as so many nodes, with TCP on loopback between them.
function(lockstep_mpi_test name processes)
  add_test(NAME ${name} COMMAND ${LOCKSTEP_MPIRUN} -n ${processes} ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300 PROCESSORS 2)
endfunction()

# One Catch2 program, run as one test. Labelled outside-data, it is skipped unless
# LOCKSTEP_TEST_DATA is set. With PROCESSES, it runs under `mpirun`, and is only for where
# LOCKSTEP_MPIRUN is set. Tests are not optimised, which halves their compile time, unless they are
# LONG, or RACY and without a sanitizer: the hot paths of detail/ are compiled into them. Give one
# compile options only with DISABLE_PRECOMPILE_HEADERS.
function(lockstep_test name)
  cmake_parse_arguments(test "LONG;RACY" "PROCESSES" "SOURCES;LIBRARIES;LABELS;DEFINITIONS" ${ARGN})
  add_executable(test_${name} ${test_SOURCES})
  target_link_libraries(test_${name} PRIVATE lockstep_test_main ${test_LIBRARIES})
  target_compile_definitions(test_${name} PRIVATE ${test_DEFINITIONS})
  if(LOCKSTEP_SANITIZE)
    target_compile_definitions(test_${name} PRIVATE LOCKSTEP_TEST_SANITIZED)
  endif()
  if(test_LONG OR (test_RACY AND NOT LOCKSTEP_SANITIZE))
    target_compile_options(test_${name} PRIVATE -O1)
  else()
    target_compile_options(test_${name} PRIVATE -O0)
    target_precompile_headers(test_${name} REUSE_FROM lockstep_test_headers)
  endif()
  lockstep_warnings(test_${name})

  if("outside-data" IN_LIST test_LABELS)
    # Catch2's exit status counts failures, and 77 of them must not read as a skip.
    add_test(NAME ${name} COMMAND sh -c [[test -n "$LOCKSTEP_TEST_DATA" || exit 77; "$0" || exit 1]]
                                  $<TARGET_FILE:test_${name}>)
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
  elseif(test_PROCESSES)
    lockstep_mpi_test(${name} ${test_PROCESSES} $<TARGET_FILE:test_${name}>)
  else()
    add_test(NAME ${name} COMMAND test_${name})
  endif()
  set_tests_properties(${name} PROPERTIES TIMEOUT 300 LABELS "${test_LABELS}")
endfunction()

# The runtime's tests may look at its private headers.
add_library(lockstep_internals INTERFACE)
target_include_directories(lockstep_internals INTERFACE ${PROJECT_SOURCE_DIR}/runtime
                           ${PROJECT_SOURCE_DIR}/support)
target_link_libraries(lockstep_internals INTERFACE hwloc::hwloc)

lockstep_test(sync RACY SOURCES sync/barrier_test.cpp sync/conformance_test.cpp)
lockstep_test(rank RACY SOURCES rank/rank_test.cpp rank/fiber_test.cpp rank/messages_test.cpp)
lockstep_test(dynamic RACY SOURCES sync/dynamic_barrier_test.cpp sync/dynamic_stress_test.cpp
              LIBRARIES lockstep_internals)
lockstep_test(collectives SOURCES collective/buffers_test.cpp collective/misuse_test.cpp
              collective/groups_test.cpp collective/sparse_test.cpp)
lockstep_test(gateway SOURCES transport/gateway_test.cpp LIBRARIES lockstep_internals)
lockstep_test(loop RACY SOURCES superstep/loop_test.cpp)
# A race shows only when threads run at the same instant.
set_tests_properties(sync rank dynamic collectives loop PROPERTIES RUN_SERIAL ON)

add_subdirectory(cluster)
add_subdirectory(trace)
if(TARGET plugins)
  add_subdirectory(device)
endif()
if(TARGET lockstep::rl)
  add_subdirectory(rl)
endif()
if(TARGET lockstep::train)
  add_subdirectory(train)
endif()

# The rest is serial or runs oneTBB's tasks, which ThreadSanitizer cannot follow into a oneTBB that
# was built without it.
if(LOCKSTEP_SANITIZE STREQUAL "thread")
  return()
endif()

lockstep_test(topology SOURCES topology/limits_test.cpp topology/layout_test.cpp
              topology/numa_test.cpp LIBRARIES lockstep_internals)
add_test(NAME numa COMMAND test_topology [numa])
set_tests_properties(numa PROPERTIES SKIP_REGULAR_EXPRESSION skipped: RUN_SERIAL ON TIMEOUT 300)
lockstep_test(real_machines SOURCES topology/real_machines_test.cpp
              LIBRARIES lockstep_internals nlohmann_json::nlohmann_json LABELS outside-data)
lockstep_test(arithmetic LONG SOURCES collective/fixed_order_test.cpp collective/kernels_test.cpp
              collective/scale_test.cpp LIBRARIES lockstep_internals hwy::hwy)
lockstep_test(workers SOURCES workers/guest_test.cpp workers/pinning_test.cpp LIBRARIES TBB::tbb)
lockstep_test(superstep SOURCES superstep/graph_test.cpp LIBRARIES lockstep_internals)
lockstep_test(fused_arithmetic SOURCES collective/fused_arithmetic_test.cpp)
target_compile_options(test_fused_arithmetic PRIVATE -O2 -ffp-contract=fast
                       $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>:-march=native>)
set_target_properties(test_fused_arithmetic PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
# It looks at which CPUs other runtimes have claimed.
set_tests_properties(workers PROPERTIES RUN_SERIAL ON)

add_subdirectory(numbers)
add_subdirectory(recovery)
add_subdirectory(soak)
if(LOCKSTEP_MPIRUN)
  add_subdirectory(mpi)
endif()
if(TARGET plugin_opencl)
  add_subdirectory(opencl)
endif()
if(TARGET lockstep::graph)
  add_subdirectory(graph)
endif()
if(TARGET lockstep::graph AND TARGET lockstep::rl)
  add_subdirectory(fuzz)
endif()
if(TARGET lockstep::learn)
  add_subdirectory(learn)
endif()
if(TARGET plugin_cuda)
  add_subdirectory(cuda)
endif()
if(TARGET lockstep_cli)
  add_subdirectory(cli)
endif()
if(TARGET lockstep_python)
  add_subdirectory(python)
  add_subdirectory(manual)
endif()
if(LOCKSTEP_BUILD_APPS)
  add_subdirectory(examples)
endif()
if(NOT LOCKSTEP_SANITIZE)
  add_subdirectory(models)
  add_subdirectory(structure)
  if(TARGET lockstep_cli AND TARGET plugins)
    add_subdirectory(compatibility)
  endif()
  if(LOCKSTEP_INSTALL)
    add_subdirectory(package)
  endif()
endif()
