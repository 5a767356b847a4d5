find_package(Python REQUIRED COMPONENTS Interpreter)

add_custom_command(OUTPUT programs.cpp
  COMMAND ${Python_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/programs.py programs.cpp
  DEPENDS programs.py pages.py ${PROJECT_SOURCE_DIR}/README.md
          ${PROJECT_SOURCE_DIR}/docs/guide.md ${PROJECT_SOURCE_DIR}/docs/migrating.md)
add_executable(manual_programs programs.cpp)
target_link_libraries(manual_programs PRIVATE lockstep::lockstep)
lockstep_warnings(manual_programs)
# Casts would only clutter an example.
target_compile_options(manual_programs PRIVATE -O0 -Wno-conversion)
# The lint runs before the source is written.
set_target_properties(manual_programs PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD OFF)

add_test(NAME manual COMMAND ${Python_EXECUTABLE} -B -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR})
set(environment
  PYTHONPATH=${PROJECT_BINARY_DIR}/python
  LOCKSTEP_COMMAND=$<TARGET_FILE:lockstep_cli>
  LOCKSTEP_PROGRAMS=$<TARGET_FILE:manual_programs>)
set_tests_properties(manual PROPERTIES TIMEOUT 300 ENVIRONMENT "${environment}")

add_test(NAME pytorch_agrees
         COMMAND sh -c [[test -n "$LOCKSTEP_TORCH_PYTHON" || exit 77; "$LOCKSTEP_TORCH_PYTHON" -B "$0" "$@"]]
                 ${CMAKE_CURRENT_SOURCE_DIR}/pytorch_agrees.py $<TARGET_FILE:lockstep_cli>)
set_tests_properties(pytorch_agrees PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
