function(lockstep_example_test name)
  add_test(NAME example_${name}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.sh $<TARGET_FILE:${name}> ${ARGN})
  set_tests_properties(example_${name} PROPERTIES TIMEOUT 300)
endfunction()

lockstep_example_test(conjugate_gradient 60)
foreach(example IN ITEMS hello sample_sort heat evolution)
  lockstep_example_test(${example})
endforeach()
if(TARGET couriers)
  lockstep_example_test(couriers)
endif()
