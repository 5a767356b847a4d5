# The shared form of each library, which is the one that is installed.

# Under the library folder, where the tarball keeps the third-party libraries that it carries.
set(lockstep_carried_folder lockstep/carried)

# The build tree is laid out like an installation, so one run path serves both. CMake would otherwise
# reserve room for it with empty entries, which make the loader search the working directory.
function(lockstep_installed_run_path target)
  set_target_properties(${target} PROPERTIES
    BUILD_WITH_INSTALL_RPATH ${PROJECT_IS_TOP_LEVEL} INSTALL_RPATH_USE_LINK_PATH ON)
endfunction()

# lockstep_shared_library(<archive> <name> <base archive>...)
function(lockstep_shared_library archive name)
  set(shared ${archive}_shared)
  set(sources $<TARGET_GENEX_EVAL:${archive},$<TARGET_PROPERTY:${archive},SOURCES>>)
  add_library(${shared} SHARED $<TARGET_OBJECTS:${archive}> "$<FILTER:${sources},INCLUDE,[.]o$>")
  set_target_properties(${shared} PROPERTIES
    OUTPUT_NAME ${archive}
    EXPORT_NAME ${name}
    LINKER_LANGUAGE CXX
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}
    VERSION ${PROJECT_VERSION}
    # Programs compile in the hot paths of detail/, which any minor version may change.
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    INSTALL_RPATH "$ORIGIN;$ORIGIN/${lockstep_carried_folder}")
  lockstep_installed_run_path(${shared})

  # The archive is linked for its own dependencies. Those include the bases' archives, from which
  # nothing is taken, because their shared forms come first.
  list(TRANSFORM ARGN APPEND _shared)
  target_link_libraries(${shared} PUBLIC ${ARGN} PRIVATE ${archive})

  set(exports ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map)
  set_property(TARGET ${shared} PROPERTY LINK_DEPENDS ${exports})
  target_link_options(${shared} PRIVATE
    LINKER:--version-script=${exports},--exclude-libs,ALL,--as-needed
    # Calls inside the library go straight to their targets. Variables are not bound so, because a
    # program's inline code must see the same ones.
    LINKER:-Bsymbolic-functions
    # Handlers for exit and fork, and the ends of threads, may run after a dlclose.
    LINKER:-z,nodelete)

  if(LOCKSTEP_INSTALL)
    lockstep_install_library(${shared} ${name} ${ARGN})
  else()
    set_target_properties(${shared} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()

# lockstep_install_library(<target> <name> <base target>...)
function(lockstep_install_library target name)
  # The bridge is apart, so that only those who use it need MPI.
  set(component base)
  if(name STREQUAL "mpi")
    set(component mpi)
  endif()
  install(TARGETS ${target} EXPORT lockstep-${component} COMPONENT ${component})

  # For pkg-config, lockstep_graph is lockstep-graph.
  get_target_property(library ${target} OUTPUT_NAME)
  string(REPLACE _ - module ${library})
  list(TRANSFORM ARGN REPLACE "_shared$" " = ${PROJECT_VERSION}")
  list(JOIN ARGN ", " bases)
  string(REPLACE _ - bases "${bases}")
  file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/lockstep.pc.in ${module}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${module}.pc
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT ${component})
endfunction()
