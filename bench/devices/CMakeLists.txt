find_package(OpenCL QUIET)
if(NOT OpenCL_FOUND)
  message(STATUS "Lockstep: leaving out the devices benchmark, which needs OpenCL")
  return()
endif()
lockstep_benchmark(devices SOURCES launch.cpp main.cpp overlap.cpp transfers.cpp
                   LIBRARIES OpenCL::OpenCL)
add_dependencies(bench_devices plugins)
