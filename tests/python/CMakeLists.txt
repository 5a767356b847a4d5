find_package(Python REQUIRED COMPONENTS Interpreter)

add_test(NAME python COMMAND ${Python_EXECUTABLE} -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR})
set(environment
  PYTHONPATH=${PROJECT_BINARY_DIR}/python
  # Keeps bytecode out of the source tree.
  PYTHONPYCACHEPREFIX=${CMAKE_CURRENT_BINARY_DIR}/bytecode
  PYTHONDONTWRITEBYTECODE=
  LOCKSTEP_BUILD_FOLDER=${PROJECT_BINARY_DIR}
  LOCKSTEP_CMAKE=${CMAKE_COMMAND})
set_tests_properties(python PROPERTIES TIMEOUT 600 ENVIRONMENT "${environment}")
