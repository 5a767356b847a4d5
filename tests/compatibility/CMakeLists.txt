# What each release offered, kept as its users would have written it. Nothing in a release's folder
# changes afterwards. The programs link the shared libraries, so all that they use must be exported.

add_executable(api_0_1
  0.1/barriers.cpp
  0.1/devices.cpp
  0.1/graphs.cpp
  0.1/learning.cpp
  0.1/main.cpp
  0.1/numbers.cpp
  0.1/processes.cpp
  0.1/ranks.cpp
  0.1/recovery.cpp
  0.1/rl.cpp
  0.1/supersteps.cpp)
target_link_libraries(api_0_1 PRIVATE lockstep_graph_shared lockstep_rl_shared lockstep_train_shared)
target_compile_options(api_0_1 PRIVATE -O0)
lockstep_warnings(api_0_1)
add_dependencies(api_0_1 plugins)
add_test(NAME api_0_1 COMMAND sh -c [[rm -rf work && mkdir work && cd work && "$0"]]
                              $<TARGET_FILE:api_0_1>)
set_tests_properties(api_0_1 PROPERTIES TIMEOUT 300)

if(LOCKSTEP_MPIRUN)
  add_executable(mpi_0_1 0.1/nodes.cpp)
  target_link_libraries(mpi_0_1 PRIVATE lockstep_mpi_shared)
  target_compile_options(mpi_0_1 PRIVATE -O0)
  lockstep_mpi_test(mpi_0_1 2 $<TARGET_FILE:mpi_0_1>)
endif()

if(TARGET lockstep_python)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  add_test(NAME names_0_1 COMMAND ${Python_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/names.py
                                  $<TARGET_FILE:lockstep_cli> ${CMAKE_CURRENT_SOURCE_DIR}/0.1/names.txt)
  set_tests_properties(names_0_1 PROPERTIES
    TIMEOUT 300 ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python:${PROJECT_SOURCE_DIR}/tests/manual")
endif()
