# Someone who runs pip sees only the end of a long log, and should not have to try once for each
# library. So this looks for them all first, and names the missing ones together.

set(missing_packages "")

function(wheel_needs debian_package)
  cmake_parse_arguments(needed "" "HEADER" "PACKAGE" ${ARGN})
  if(needed_HEADER)
    find_file(is_found ${needed_HEADER} NO_CACHE)
  else()
    list(GET needed_PACKAGE 0 name)
    find_package(${needed_PACKAGE} QUIET)
    set(is_found ${${name}_FOUND})
  endif()
  if(NOT is_found)
    set(missing_packages "${missing_packages} ${debian_package}" PARENT_SCOPE)
  endif()
endfunction()

wheel_needs(python3-dev PACKAGE Python COMPONENTS Interpreter Development.Module)
wheel_needs(libtbb-dev PACKAGE TBB 2021.5)
wheel_needs(libhwloc-dev PACKAGE hwloc)
wheel_needs(libhwy-dev PACKAGE hwy 1.0 CONFIG)
wheel_needs(libboost-context-dev PACKAGE Boost 1.74 CONFIG COMPONENTS context)
wheel_needs(libxxhash-dev HEADER xxhash.h)
wheel_needs(librandom123-dev HEADER Random123/philox.h)
wheel_needs(zlib1g-dev PACKAGE ZLIB)
wheel_needs(libexpat1-dev PACKAGE EXPAT)
wheel_needs(libcli11-dev PACKAGE CLI11)
wheel_needs(libfmt-dev PACKAGE fmt)
wheel_needs(nlohmann-json3-dev PACKAGE nlohmann_json)

if(missing_packages)
  message(FATAL_ERROR
    "Lockstep is built from source, and some libraries that it needs are missing or too old. "
    "On Debian and Ubuntu:\n"
    "  sudo apt-get install${missing_packages}\n"
    "Elsewhere, install their equivalents, and set CMAKE_PREFIX_PATH if they are in an unusual "
    "place.")
endif()
