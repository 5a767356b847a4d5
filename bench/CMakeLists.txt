set(CMAKE_UNITY_BUILD ON)

add_library(lockstep_bench_harness STATIC
  harness/cores.cpp harness/peer_process.cpp harness/race.cpp harness/results.cpp)
target_include_directories(lockstep_bench_harness PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(lockstep_bench_harness
  PUBLIC lockstep::lockstep benchmark::benchmark CLI11::CLI11 fmt::fmt
  PRIVATE nlohmann_json::nlohmann_json)
lockstep_warnings(lockstep_bench_harness)
set_source_files_properties(harness/race.cpp harness/results.cpp PROPERTIES COMPILE_OPTIONS -O0)

# The program that `./dev bench <name>` runs.
function(lockstep_benchmark name)
  cmake_parse_arguments(bench "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(bench_${name} ${bench_SOURCES})
  target_link_libraries(bench_${name} PRIVATE lockstep_bench_harness ${bench_LIBRARIES})
  lockstep_warnings(bench_${name})
endfunction()

add_subdirectory(barrier)
add_subdirectory(dynamic)
add_subdirectory(superstep)
add_subdirectory(ranks)
add_subdirectory(tracing)
add_subdirectory(recovery)
add_subdirectory(collectives)
add_subdirectory(numbers)
if(TARGET plugin_opencl)
  add_subdirectory(devices)
endif()
if(TARGET lockstep::graph)
  add_subdirectory(graph)
endif()
if(TARGET lockstep::learn)
  add_subdirectory(learn)
endif()
if(TARGET lockstep::rl)
  add_subdirectory(rl)
endif()
