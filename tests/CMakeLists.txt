find_package(TBB REQUIRED)
find_package(hwloc REQUIRED)

add_library(lockstep_test_main STATIC support/main.cpp)
target_include_directories(lockstep_test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(lockstep_test_main PUBLIC Catch2::Catch2 lockstep::lockstep)
# Catch2 itself is slow to optimise and gains nothing from it.
target_compile_options(lockstep_test_main PRIVATE -O0)

# One Catch2 program, run as one test. Labelled outside-data, it is skipped unless
# LOCKSTEP_TEST_DATA is set.
function(lockstep_test name)
  cmake_parse_arguments(test "" "" "SOURCES;LIBRARIES;LABELS;DEFINITIONS" ${ARGN})
  add_executable(test_${name} ${test_SOURCES})
  target_link_libraries(test_${name} PRIVATE lockstep_test_main ${test_LIBRARIES})
  target_compile_definitions(test_${name} PRIVATE ${test_DEFINITIONS})
  target_compile_options(test_${name} PRIVATE -O1)
  lockstep_warnings(test_${name})

  if("outside-data" IN_LIST test_LABELS)
    add_test(NAME ${name} COMMAND sh -c [[test -n "$LOCKSTEP_TEST_DATA" || exit 77; exec "$0"]]
                                  $<TARGET_FILE:test_${name}>)
  else()
    add_test(NAME ${name} COMMAND test_${name})
  endif()
  set_tests_properties(${name} PROPERTIES TIMEOUT 300 SKIP_RETURN_CODE 77 LABELS "${test_LABELS}")
endfunction()

if(TARGET lockstep::graph AND EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/graph/CMakeLists.txt)
  add_subdirectory(graph)
endif()
if(TARGET lockstep_cli AND EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/cli/CMakeLists.txt)
  add_subdirectory(cli)
endif()
