include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)

# Only the headers are needed here. The library is loaded at run time, where it may be missing.
lockstep_plugin(opencl
  catalog.cpp device.cpp kernel.cpp library.cpp memory.cpp multiplier.cpp plugin.cpp
  pocl_launches.cpp program.cpp reducer.cpp stream.cpp)
target_include_directories(plugin_opencl SYSTEM PRIVATE ${LOCKSTEP_CL_cl_h})
set_target_properties(plugin_opencl PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
lockstep_embed(plugin_opencl ${PROJECT_SOURCE_DIR}/plugins/common/product.cl)
lockstep_embed(plugin_opencl ${PROJECT_SOURCE_DIR}/plugins/common/reduction.cl)
