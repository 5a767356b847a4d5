# The tests need PoCL, and a loader with layers.
find_file(LOCKSTEP_POCL_ICD pocl.icd PATHS /etc/OpenCL/vendors)
if(NOT LOCKSTEP_POCL_ICD OR NOT EXISTS ${LOCKSTEP_CL_cl_h}/CL/cl_layer.h)
  if(LOCKSTEP_REQUIRE_ALL)
    message(FATAL_ERROR "Lockstep: the OpenCL tests need PoCL and CL/cl_layer.h")
  endif()
  message(STATUS "Lockstep: leaving out the OpenCL tests, which need PoCL and CL/cl_layer.h")
  return()
endif()

add_library(opencl_disguise SHARED disguise.cpp)
target_include_directories(opencl_disguise SYSTEM PRIVATE ${LOCKSTEP_CL_cl_h})
lockstep_warnings(opencl_disguise)

lockstep_test(opencl SOURCES drivers_test.cpp kernels_test.cpp product_test.cpp
              LIBRARIES lockstep_internals opencl_disguise ${CMAKE_DL_LIBS})
target_include_directories(test_opencl SYSTEM PRIVATE ${LOCKSTEP_CL_cl_h})
add_dependencies(test_opencl plugin_opencl)
set(only_pocl OCL_ICD_VENDORS=${LOCKSTEP_POCL_ICD})
set_property(TEST opencl APPEND PROPERTY ENVIRONMENT ${only_pocl}
  "POCL_DEVICES=pthread pthread pthread pthread" POCL_MAX_PTHREAD_COUNT=4
  OPENCL_LAYERS=$<TARGET_FILE:opencl_disguise>)

# A loader decides what there is only once, so each of these has a process of its own.
function(lockstep_opencl_setup_test name)
  add_test(NAME opencl_${name} COMMAND test_opencl [${name}])
  set_tests_properties(opencl_${name} PROPERTIES TIMEOUT 300 ENVIRONMENT "${ARGN}")
endfunction()

set(broken ${CMAKE_CURRENT_BINARY_DIR}/broken)
file(CONFIGURE OUTPUT ${broken}/libOpenCL.so.1 CONTENT "")
lockstep_opencl_setup_test(no_loader LD_LIBRARY_PATH=${broken})
lockstep_opencl_setup_test(no_platform OCL_ICD_VENDORS=${broken})
lockstep_opencl_setup_test(no_device ${only_pocl} POCL_DEVICES=none)
