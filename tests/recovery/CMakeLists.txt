lockstep_test(recovery
              SOURCES checkpoint_test.cpp kill_test.cpp processes_test.cpp ranks_test.cpp
                      rollback_test.cpp
              LIBRARIES lockstep_internals
              DEFINITIONS LOCKSTEP_RECOVERY_FILES="${CMAKE_CURRENT_SOURCE_DIR}")
if(TARGET mock_plugin)
  target_sources(test_recovery PRIVATE device_test.cpp)
  target_compile_definitions(test_recovery PRIVATE LOCKSTEP_MOCK_PLUGIN="$<TARGET_FILE:mock_plugin>")
  add_dependencies(test_recovery mock_plugin)
endif()
