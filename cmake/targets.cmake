# How Lockstep's own libraries and programs are compiled.

function(lockstep_warnings target)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wconversion -Wcast-qual -Wimplicit-fallthrough
    $<$<COMPILE_LANGUAGE:CXX>:-Wold-style-cast>
    $<$<BOOL:${LOCKSTEP_WARNINGS_AS_ERRORS}>:-Werror>
    # GCC 12 warns falsely about adding to a std::string (its bug 105329).
    $<$<AND:$<CXX_COMPILER_ID:GNU>,$<VERSION_LESS:$<CXX_COMPILER_VERSION>,13>>:-Wno-restrict>)
endfunction()

# With a sanitizer's checks, optimising takes more than half of the compile time. That pays only for
# code in which the tests spend long. Further arguments are options for builds without one.
function(lockstep_compile_quickly target)
  if(LOCKSTEP_SANITIZE)
    target_compile_options(${target} PRIVATE -O0)
  else()
    target_compile_options(${target} PRIVATE ${ARGN})
  endif()
endfunction()

# An installed library that users link as lockstep::<name>.
function(lockstep_library target name)
  list(REMOVE_ITEM ARGN SOURCES)
  add_library(${target} ${ARGN})
  add_library(lockstep::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name}
    POSITION_INDEPENDENT_CODE ON
    VERSION ${PROJECT_VERSION}
    INSTALL_RPATH "$ORIGIN")
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/support)
  lockstep_warnings(${target})
  # Not all of -Wshadow, since in a unity build one file's locals would shadow another's constants.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wshadow=local>)
  if(NOT name STREQUAL "lockstep")
    target_link_libraries(${target} PUBLIC lockstep::lockstep)
  endif()
  if(LOCKSTEP_INSTALL AND name STREQUAL "mpi")
    # Apart, so that users have it only where they have MPI.
    install(TARGETS ${target} EXPORT lockstep-mpi-targets)
  elseif(LOCKSTEP_INSTALL)
    install(TARGETS ${target} EXPORT lockstep-targets)
  endif()
endfunction()
