# How Lockstep's own libraries and programs are compiled.

include(${CMAKE_CURRENT_LIST_DIR}/shared_library.cmake)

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

# lockstep_library(<target> <name> [BUILDS_ON <name>] <source>...)
#
# A library that is linked as lockstep::<name>. Its sources are compiled once, into the archive
# <target>, which Lockstep's own programs link because they then start sooner. <target>_shared is
# made of the same objects, and is what is installed.
function(lockstep_library target name)
  cmake_parse_arguments(library "" "BUILDS_ON" "" ${ARGN})
  add_library(${target} STATIC ${library_UNPARSED_ARGUMENTS})
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/support)
  lockstep_warnings(${target})
  # Not all of -Wshadow, since in a unity build one file's locals would shadow another's constants.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wshadow=local>)

  set(bases "")
  if(NOT target STREQUAL "lockstep")
    list(TRANSFORM library_BUILDS_ON PREPEND lockstep_)
    set(bases lockstep ${library_BUILDS_ON})
  endif()
  target_link_libraries(${target} PUBLIC ${bases})
  lockstep_shared_library(${target} ${name} ${bases})

  if(BUILD_SHARED_LIBS AND NOT PROJECT_IS_TOP_LEVEL)
    add_library(lockstep::${name} ALIAS ${target}_shared)
  else()
    add_library(lockstep::${name} ALIAS ${target})
  endif()
endfunction()
