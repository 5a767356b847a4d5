# A plug-in sees only the C header. Each lands in lib/lockstep, in the build tree as when installed.
function(lockstep_plugin name)
  add_library(plugin_${name} MODULE ${ARGN})
  target_include_directories(plugin_${name} PRIVATE ${PROJECT_SOURCE_DIR}/include
                                                    ${PROJECT_SOURCE_DIR}/plugins)
  target_link_libraries(plugin_${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  set_target_properties(plugin_${name} PROPERTIES
    PREFIX "" OUTPUT_NAME lockstep-${name}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}/lockstep
    C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  lockstep_warnings(plugin_${name})
  add_dependencies(plugins plugin_${name})
  if(LOCKSTEP_INSTALL)
    install(TARGETS plugin_${name} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/lockstep)
  endif()
endfunction()

find_package(Threads REQUIRED)
add_custom_target(plugins)

add_subdirectory(host)

option(LOCKSTEP_BUILD_OPENCL "Build the OpenCL plug-in" ON)
lockstep_part(opencl IF LOCKSTEP_BUILD_OPENCL HEADERS CL/cl.h)
add_subdirectory(cuda)
