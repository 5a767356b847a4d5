# A user's project. With LOCKSTEP_SOURCE set it builds Lockstep itself; otherwise it finds it.
cmake_minimum_required(VERSION 3.22)
project(consumer CXX)

if(LOCKSTEP_SOURCE)
  include(FetchContent)
  FetchContent_Declare(lockstep SOURCE_DIR ${LOCKSTEP_SOURCE})
  FetchContent_MakeAvailable(lockstep)
else()
  find_package(lockstep 0.1 REQUIRED OPTIONAL_COMPONENTS mpi)
endif()

add_executable(plain plain.cpp)
target_link_libraries(plain PRIVATE lockstep::lockstep)

if(NOT LOCKSTEP_SOURCE)
  add_executable(offload offload.cpp)
  target_link_libraries(offload PRIVATE lockstep::lockstep)

  find_package(TBB REQUIRED)
  add_executable(host host.cpp)
  target_link_libraries(host PRIVATE lockstep::lockstep TBB::tbb)
endif()

if(TARGET lockstep::graph)
  add_executable(ranking ranking.cpp)
  target_link_libraries(ranking PRIVATE lockstep::graph)
endif()

if(TARGET lockstep::rl)
  add_executable(training training.cpp)
  target_link_libraries(training PRIVATE lockstep::rl)
endif()

if(TARGET lockstep::train)
  add_executable(classifying classifying.cpp)
  target_link_libraries(classifying PRIVATE lockstep::train)
endif()

if(TARGET lockstep::mpi)
  add_executable(spanning spanning.cpp)
  target_link_libraries(spanning PRIVATE lockstep::mpi)
endif()
