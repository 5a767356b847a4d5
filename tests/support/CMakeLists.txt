add_library(lockstep_test_main INTERFACE)
target_include_directories(lockstep_test_main INTERFACE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(lockstep_test_main INTERFACE lockstep::lockstep)

# Catch2 is slow to compile, so a copy that came compiled is preferred. But ThreadSanitizer has to
# see into it, to report assertions that race.
if(TARGET Catch2::Catch2WithMain AND NOT LOCKSTEP_SANITIZE STREQUAL "thread")
  target_link_libraries(lockstep_test_main INTERFACE Catch2::Catch2WithMain Catch2::Catch2)
else()
  add_library(lockstep_catch_main STATIC main.cpp)
  target_link_libraries(lockstep_catch_main PUBLIC Catch2::Catch2)
  target_compile_options(lockstep_catch_main PRIVATE -O0)
  target_link_libraries(lockstep_test_main INTERFACE lockstep_catch_main)
endif()

# Only system headers are precompiled, so they are built once. Their flags must be the tests'.
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(lockstep_test_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
target_precompile_headers(lockstep_test_headers PRIVATE
  <algorithm> <atomic> <chrono> <cmath> <filesystem> <fstream> <functional> <memory> <mutex>
  <optional> <random> <ranges> <span> <stop_token> <thread>
  <catch2/$<IF:$<VERSION_LESS:${Catch2_VERSION},3>,catch,catch_test_macros>.hpp$<ANGLE-R>)
find_package(Threads REQUIRED)
target_link_libraries(lockstep_test_headers PRIVATE Catch2::Catch2 Threads::Threads)
target_compile_options(lockstep_test_headers PRIVATE -O0)
lockstep_warnings(lockstep_test_headers)
# Clang's file names the folder that it was made in, so no cache may hand it to another.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set_target_properties(lockstep_test_headers PROPERTIES CXX_COMPILER_LAUNCHER "")
endif()
