# Each example checks its own answer, and takes the number of workers as its last argument.
foreach(example IN ITEMS conjugate_gradient evolution heat hello sample_sort)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE lockstep::lockstep)
  lockstep_warnings(${example})
endforeach()
