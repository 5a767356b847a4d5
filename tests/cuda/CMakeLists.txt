# No GPU is used, even where there is one: the plug-in gets the real NVRTC, and mocks for the rest.
find_package(CUDAToolkit REQUIRED QUIET)
find_path(LOCKSTEP_nccl_h nccl.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
find_path(LOCKSTEP_cublas_h cublas_v2.h HINTS ${CUDAToolkit_INCLUDE_DIRS})

function(lockstep_mock name)
  add_library(${name} SHARED ${ARGN})
  target_include_directories(${name} SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_options(${name} PRIVATE -O0)
  lockstep_warnings(${name})
endfunction()

lockstep_mock(mock_cuda mock_driver.cpp mock_image.cpp)
lockstep_test(cuda SOURCES conformance_test.cpp driver_test.cpp nvrtc_test.cpp product_test.cpp
              LIBRARIES mock_cuda ${CMAKE_DL_LIBS}
              DEFINITIONS CUDA_PLUGIN="$<TARGET_FILE:plugin_cuda>")
lockstep_embed(test_cuda ${CMAKE_CURRENT_SOURCE_DIR}/dialect.cl)
add_dependencies(test_cuda plugin_cuda)
set(mocks LOCKSTEP_CUDA_DRIVER=$<TARGET_FILE:mock_cuda>)

if(LOCKSTEP_nccl_h)
  lockstep_mock(mock_nccl mock_nccl.cpp)
  target_include_directories(mock_nccl SYSTEM PUBLIC ${LOCKSTEP_nccl_h})
  target_link_libraries(mock_nccl PRIVATE mock_cuda)
  target_sources(test_cuda PRIVATE nccl_test.cpp)
  target_link_libraries(test_cuda PRIVATE mock_nccl)
  list(APPEND mocks LOCKSTEP_NCCL=$<TARGET_FILE:mock_nccl>)
else()
  message(STATUS "Lockstep: leaving out the tests of NCCL, which need nccl.h")
endif()

if(LOCKSTEP_cublas_h)
  lockstep_mock(mock_cublas mock_cublas.cpp)
  target_include_directories(mock_cublas SYSTEM PRIVATE ${LOCKSTEP_cublas_h})
  target_link_libraries(mock_cublas PRIVATE mock_cuda)
  target_compile_definitions(test_cuda PRIVATE LOCKSTEP_MOCK_CUBLAS)
  add_dependencies(test_cuda mock_cublas)
  list(APPEND mocks LOCKSTEP_CUBLAS=$<TARGET_FILE:mock_cublas>)
else()
  message(STATUS "Lockstep: leaving out the tests of cuBLAS, which need cublas_v2.h")
  list(APPEND mocks LOCKSTEP_CUBLAS=none)
endif()
set_property(TEST cuda PROPERTY ENVIRONMENT ${mocks})

add_test(NAME cuda_no_driver COMMAND test_cuda [no-driver])
set_property(TEST cuda_no_driver PROPERTY ENVIRONMENT LOCKSTEP_CUDA_DRIVER=libabsent.so)
add_test(NAME cuda_no_extras COMMAND test_cuda [no-extras])
set_property(TEST cuda_no_extras PROPERTY ENVIRONMENT LOCKSTEP_CUDA_DRIVER=$<TARGET_FILE:mock_cuda>
             LOCKSTEP_NVRTC=libabsent.so LOCKSTEP_NCCL=$<TARGET_FILE:mock_cuda>
             LOCKSTEP_CUBLAS=libabsent.so)
add_test(NAME cuda_no_cublas COMMAND test_cuda [no-cublas])
set_property(TEST cuda_no_cublas PROPERTY ENVIRONMENT LOCKSTEP_CUDA_DRIVER=$<TARGET_FILE:mock_cuda>
             LOCKSTEP_CUBLAS=none)
set_tests_properties(cuda_no_driver cuda_no_extras cuda_no_cublas PROPERTIES TIMEOUT 60)
