# The component `python` is what a wheel holds. A plain `cmake --install` leaves it out.

install(DIRECTORY ../lockstep DESTINATION . COMPONENT python EXCLUDE_FROM_ALL
        FILES_MATCHING PATTERN *.py PATTERN *.pyi PATTERN py.typed PATTERN __pycache__ EXCLUDE)

get_filename_component(python_programs ${Python_EXECUTABLE} DIRECTORY)
find_program(LOCKSTEP_PATCHELF patchelf HINTS ${python_programs} NO_CACHE REQUIRED)

set(arguments --patchelf ${LOCKSTEP_PATCHELF} --nm ${CMAKE_NM} --strip ${CMAKE_STRIP}
              --module $<TARGET_FILE:lockstep_python> --command $<TARGET_FILE:lockstep_cli>)
foreach(plugin host opencl cuda)
  if(TARGET plugin_${plugin})
    list(APPEND arguments --plugin $<TARGET_FILE:plugin_${plugin}>)
  endif()
endforeach()
include(packages/compiled_in)
foreach(header IN LISTS compiled_in)
  list(APPEND arguments --header ${header})
endforeach()
list(JOIN arguments "]] [[" arguments)

install(CODE "
  set(ENV{PYTHONPATH} [[${PROJECT_SOURCE_DIR}/cmake/packages]])
  execute_process(COMMAND [[${Python_EXECUTABLE}]] -B [[${CMAKE_CURRENT_SOURCE_DIR}/bundle.py]]
                          \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/lockstep\" [[${arguments}]]
                  COMMAND_ERROR_IS_FATAL ANY)"
  COMPONENT python EXCLUDE_FROM_ALL)
