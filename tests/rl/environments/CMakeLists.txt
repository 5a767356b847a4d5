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
