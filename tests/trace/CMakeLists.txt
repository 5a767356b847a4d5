add_executable(untouched_program untouched_program.cpp)
target_link_libraries(untouched_program PRIVATE lockstep::lockstep)
target_compile_options(untouched_program PRIVATE -O0)
lockstep_warnings(untouched_program)

lockstep_test(trace SOURCES figures_test.cpp file_test.cpp hooks_test.cpp
              LIBRARIES lockstep_internals nlohmann_json::nlohmann_json
              DEFINITIONS LOCKSTEP_COMMAND="$<TARGET_FILE:untouched_program>"
                          LOCKSTEP_TRACE_VERSION1="${CMAKE_CURRENT_SOURCE_DIR}/version1.json")
add_dependencies(test_trace untouched_program)
if(TARGET plugins)
  target_compile_definitions(test_trace PRIVATE LOCKSTEP_TEST_HAS_PLUGINS)
  add_dependencies(test_trace plugins)
endif()
