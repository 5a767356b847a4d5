# Not a lockstep_part: even LOCKSTEP_REQUIRE_ALL does without a toolkit, which ./dev cannot install.
macro(leave_out reason)
  message(STATUS "Lockstep: leaving out cuda, ${reason}")
  return()
endmacro()

option(LOCKSTEP_BUILD_CUDA "Build the CUDA plug-in where there is a toolkit" ON)
if(NOT LOCKSTEP_BUILD_CUDA)
  leave_out("because LOCKSTEP_BUILD_CUDA is off")
endif()

find_package(CUDAToolkit 12.0 QUIET)
if(NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE)
  leave_out("which needs nvcc from CUDA 12 or later")
endif()
find_file(LOCKSTEP_nvrtc_h nvrtc.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
if(NOT LOCKSTEP_nvrtc_h)
  leave_out("which needs nvrtc.h")
endif()

include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
include(reductions.cmake)

# nvcc refuses some host compilers and architectures.
execute_process(COMMAND ${nvcc_command} -E -x cu /dev/null
                RESULT_VARIABLE refused OUTPUT_QUIET ERROR_VARIABLE refusal)
if(refused)
  message(STATUS "${refusal}")
  leave_out("because nvcc fails; see CMAKE_CUDA_HOST_COMPILER and LOCKSTEP_CUDA_ARCHITECTURES")
endif()
message(STATUS "Lockstep: building cuda, for ${machines}")

# Only the headers are needed here. The libraries are loaded at run time, where they may be missing.
lockstep_plugin(cuda
  clique.cpp communicator.cpp cublas.cpp device.cpp driver.cpp image.cpp kernel.cpp memory.cpp
  multiplier.cpp nccl.cpp nvrtc.cpp plugin.cpp program.cpp reducer.cpp reduction_image.cpp
  shared_library.cpp stream.cpp)
target_include_directories(plugin_cuda SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
get_filename_component(toolkit ${CUDAToolkit_BIN_DIR} DIRECTORY)
target_compile_definitions(plugin_cuda PRIVATE LOCKSTEP_TOOLKIT="${toolkit}")
set_target_properties(plugin_cuda PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
lockstep_embed(plugin_cuda ${CMAKE_CURRENT_SOURCE_DIR}/portable.cuh)
lockstep_embed(plugin_cuda ${common}/product.cl)
lockstep_embed(plugin_cuda ${common}/reduction.cl)
set_source_files_properties(reduction_image.cpp PROPERTIES
  COMPILE_DEFINITIONS LOCKSTEP_FATBIN="${fatbin}" OBJECT_DEPENDS ${fatbin})
