find_package(Boost CONFIG QUIET COMPONENTS fiber)
if(NOT TARGET Boost::fiber)
  message(STATUS "Lockstep: leaving out the ranks benchmark, which needs Boost.Fiber")
  return()
endif()
lockstep_benchmark(ranks SOURCES main.cpp fiber_sync.cpp traffic.cpp
                   LIBRARIES Boost::fiber OpenMP::OpenMP_CXX)
