cmake_minimum_required(VERSION 3.22)
project(lockstep VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "A bulk-synchronous runtime for multicore machines")

# As a subproject, only the runtime library is built unless more is asked for.
option(LOCKSTEP_BUILD_ALGORITHMS "Build the graph and learning libraries" ${PROJECT_IS_TOP_LEVEL})
include(CMakeDependentOption)
cmake_dependent_option(LOCKSTEP_BUILD_GRAPH "Build the graph library" ON LOCKSTEP_BUILD_ALGORITHMS OFF)
option(LOCKSTEP_BUILD_MPI "Build the MPI bridge" ${PROJECT_IS_TOP_LEVEL})
option(LOCKSTEP_BUILD_PLUGINS "Build the device plug-ins" ${PROJECT_IS_TOP_LEVEL})
option(LOCKSTEP_BUILD_APPS "Build the command and the examples" ${PROJECT_IS_TOP_LEVEL})
option(LOCKSTEP_BUILD_PYTHON "Build the Python package" OFF)
option(LOCKSTEP_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(LOCKSTEP_BUILD_BENCHMARKS "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(LOCKSTEP_INSTALL "Make install rules" ${PROJECT_IS_TOP_LEVEL})
option(LOCKSTEP_WARNINGS_AS_ERRORS "Fail the build on a warning" OFF)
option(LOCKSTEP_REQUIRE_ALL "Fail instead of leaving out a part whose dependencies are missing" OFF)
set(LOCKSTEP_SANITIZE "" CACHE STRING "Sanitizers for everything built, such as address,undefined")
set(LOCKSTEP_SANITIZE_EXCEPT "" CACHE STRING "Checks of those sanitizers to leave out, such as vptr")

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(GNUInstallDirs)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME base)
include(cmake/targets.cmake)
include(cmake/parts.cmake)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/top_level.cmake)
endif()

# Most of a file's compile time is its headers'.
set(CMAKE_UNITY_BUILD ON)
if(NOT DEFINED CMAKE_UNITY_BUILD_BATCH_SIZE OR NOT PROJECT_IS_TOP_LEVEL)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 20)
endif()

if(SKBUILD)
  include(apps/python/wheel/requirements.cmake)
endif()

add_subdirectory(runtime)
add_subdirectory(support)

set(MPI_CXX_SKIP_MPICXX ON)  # only the C interface is used
lockstep_part(runtime/cluster/mpi IF LOCKSTEP_BUILD_MPI PACKAGES MPI)
lockstep_part(plugins IF LOCKSTEP_BUILD_PLUGINS)
lockstep_part(algorithms/input IF LOCKSTEP_BUILD_ALGORITHMS PACKAGES ZLIB)
lockstep_part(algorithms/graph IF LOCKSTEP_BUILD_GRAPH TARGETS lockstep::input
              PACKAGES EXPAT HEADERS Random123/philox.h)
lockstep_part(algorithms/learn IF LOCKSTEP_BUILD_ALGORITHMS
              PACKAGES nlohmann_json HEADERS Random123/philox.h xxhash.h)
lockstep_part(algorithms/rl IF LOCKSTEP_BUILD_ALGORITHMS TARGETS lockstep::learn
              HEADERS Random123/philox.h)
lockstep_part(algorithms/train IF LOCKSTEP_BUILD_ALGORITHMS TARGETS lockstep::input lockstep::learn
              HEADERS Random123/philox.h)
lockstep_part(apps/cli IF LOCKSTEP_BUILD_APPS TARGETS lockstep::graph lockstep::rl lockstep::train
              PACKAGES CLI11 fmt nlohmann_json)
lockstep_part(apps/python IF LOCKSTEP_BUILD_PYTHON TARGETS lockstep_cli)
lockstep_part(apps/examples IF LOCKSTEP_BUILD_APPS)
lockstep_part(tests IF LOCKSTEP_BUILD_TESTS PACKAGES Catch2 nlohmann_json)
lockstep_part(bench IF LOCKSTEP_BUILD_BENCHMARKS PACKAGES benchmark CLI11 fmt nlohmann_json OpenMP)
lockstep_part(gpu IF LOCKSTEP_BUILD_BENCHMARKS)

if(LOCKSTEP_INSTALL)
  include(cmake/install.cmake)
  if(PROJECT_IS_TOP_LEVEL)
    include(cmake/packages/cpack.cmake)
  endif()
endif()
