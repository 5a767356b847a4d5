find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind 3.1 CONFIG REQUIRED)

# The build tree's `python` folder is the package, ready for PYTHONPATH.
set(package_root ${PROJECT_BINARY_DIR}/python)

nanobind_add_module(lockstep_python NB_DOMAIN lockstep NB_SUPPRESS_WARNINGS
  native/barriers.cpp
  native/collective_calls.cpp
  native/computation.cpp
  native/environments.cpp
  native/errors.cpp
  native/graph_algorithms.cpp
  native/graphs.cpp
  native/interrupts.cpp
  native/module.cpp
  native/policies.cpp
  native/process_groups.cpp
  native/training.cpp)
target_link_libraries(lockstep_python PRIVATE lockstep::graph lockstep::rl)
# Only the module's entry point is exported, so no other copy of a library can stand in for ours.
target_link_options(lockstep_python PRIVATE LINKER:--exclude-libs,ALL)
lockstep_warnings(lockstep_python)
set_target_properties(lockstep_python PROPERTIES
  OUTPUT_NAME _native
  LIBRARY_OUTPUT_DIRECTORY ${package_root}/lockstep
  BUILD_RPATH ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}/lockstep)

# nanobind's own library is not ours to lint, and -O3 would only make it slower to compile.
set_target_properties(nanobind-static PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_compile_options(nanobind-static PRIVATE -O1)

# Links, so that an edit to a Python file needs no build.
add_custom_target(python_package ALL
  COMMAND cp -rsf ${CMAKE_CURRENT_SOURCE_DIR}/lockstep ${package_root}
  COMMAND ln -sfT ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${package_root}/lockstep/bin
  DEPENDS lockstep_python
  COMMENT "Linking the Python package")

add_custom_target(python_stubs
  COMMAND ${CMAKE_COMMAND} -E env PYTHONPATH=${package_root}
          ${Python_EXECUTABLE} -B -m nanobind.stubgen -q -m lockstep._native
          -o ${CMAKE_CURRENT_SOURCE_DIR}/lockstep/_native.pyi
  DEPENDS python_package)

add_subdirectory(wheel)
