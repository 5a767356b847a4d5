add_test(NAME headers_compile_alone
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/headers_alone.sh ${PROJECT_SOURCE_DIR}/include
                 ${CMAKE_C_COMPILER} ${CMAKE_CXX_COMPILER} ${MPI_CXX_INCLUDE_DIRS})
set_tests_properties(headers_compile_alone PROPERTIES TIMEOUT 600 COST 60)

if(TARGET lockstep_python)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  add_test(NAME layers COMMAND ${Python_EXECUTABLE} -B -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR})
endif()
