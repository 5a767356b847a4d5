add_library(lockstep_rl_internals INTERFACE)
target_include_directories(lockstep_rl_internals INTERFACE ${PROJECT_SOURCE_DIR}/algorithms/rl)
target_include_directories(lockstep_rl_internals SYSTEM INTERFACE ${LOCKSTEP_Random123_philox_h})
target_link_libraries(lockstep_rl_internals INTERFACE lockstep::rl)

add_library(mock_environment MODULE mock_environment.c)
target_include_directories(mock_environment PRIVATE ${PROJECT_SOURCE_DIR}/include)
lockstep_warnings(mock_environment)

lockstep_test(environments
  SOURCES built_in_test.cpp environment_of_test.cpp shared_object_test.cpp spaces_test.cpp
  LIBRARIES lockstep_rl_internals ${CMAKE_DL_LIBS}
  DEFINITIONS MOCK_ENVIRONMENT="$<TARGET_FILE:mock_environment>")
add_dependencies(test_environments mock_environment)
lockstep_test(gymnasium SOURCES gymnasium_test.cpp LIBRARIES lockstep_rl_internals
              LABELS outside-data)
