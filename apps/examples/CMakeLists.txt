# Each example checks its own answer, and takes the number of workers as its last argument.
foreach(example IN ITEMS conjugate_gradient evolution heat hello rollback sample_sort)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE lockstep::lockstep)
  lockstep_warnings(${example})
endforeach()

if(TARGET lockstep::graph)
  foreach(example IN ITEMS core_numbers vertex_pagerank)
    add_executable(${example} ${example}.cpp)
    target_link_libraries(${example} PRIVATE lockstep::graph)
    lockstep_warnings(${example})
  endforeach()
endif()

if(TARGET lockstep::rl)
  add_executable(couriers couriers.cpp)
  target_link_libraries(couriers PRIVATE lockstep::rl)
  lockstep_warnings(couriers)

  # It sees only the C header.
  add_library(thermostat MODULE thermostat.c)
  target_include_directories(thermostat PRIVATE ${PROJECT_SOURCE_DIR}/include)
  set_target_properties(thermostat PROPERTIES PREFIX "" C_STANDARD 99 C_EXTENSIONS OFF
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  lockstep_warnings(thermostat)
endif()
