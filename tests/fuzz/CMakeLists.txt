add_library(lockstep_fuzz_targets STATIC graph_targets.cpp harness.cpp)
target_include_directories(lockstep_fuzz_targets PUBLIC ${PROJECT_SOURCE_DIR}/tests
                           PRIVATE ${PROJECT_SOURCE_DIR}/algorithms/graph)
target_link_libraries(lockstep_fuzz_targets PUBLIC lockstep::graph)
target_sources(lockstep_fuzz_targets PRIVATE checkpoint_target.cpp policy_target.cpp)
target_link_libraries(lockstep_fuzz_targets PRIVATE lockstep::rl lockstep_internals)
target_sources(lockstep_fuzz_targets PRIVATE train_targets.cpp)
target_link_libraries(lockstep_fuzz_targets PRIVATE lockstep::train)
target_compile_options(lockstep_fuzz_targets PRIVATE -O0)
lockstep_warnings(lockstep_fuzz_targets)

target_sources(lockstep_fuzz_targets PRIVATE tuning_target.cpp)
if(TARGET lockstep_cli_parts)
  target_sources(lockstep_fuzz_targets PRIVATE trace_target.cpp)
  target_link_libraries(lockstep_fuzz_targets PRIVATE lockstep_cli_parts)
  target_compile_definitions(lockstep_fuzz_targets PRIVATE LOCKSTEP_HAS_COMMAND)
endif()

lockstep_test(fuzz_seeds SOURCES replay_test.cpp LIBRARIES lockstep_fuzz_targets
              DEFINITIONS LOCKSTEP_FUZZ_SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/seeds")

# Only the fuzz preset can link this. The others declare it for the lint's sake.
add_executable(fuzzer EXCLUDE_FROM_ALL fuzzer.cpp)
target_link_libraries(fuzzer PRIVATE lockstep_fuzz_targets)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
lockstep_warnings(fuzzer)
