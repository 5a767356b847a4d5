add_test(NAME weak_orders_are_argued
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_argued.sh ${PROJECT_SOURCE_DIR})

# Never required, because Debian 12 and 13 do not package it.
find_program(LOCKSTEP_HERD herd7)
if(LOCKSTEP_HERD)
  file(GLOB litmus_tests CONFIGURE_DEPENDS orders/*.litmus)
  add_test(NAME model_orders COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_orders.sh ${litmus_tests})
  set_tests_properties(model_orders PROPERTIES TIMEOUT 300)
endif()

find_program(LOCKSTEP_SPIN spin)
if(NOT LOCKSTEP_SPIN)
  if(LOCKSTEP_REQUIRE_ALL)
    message(FATAL_ERROR "Lockstep: the protocol models need spin")
  endif()
  message(STATUS "Lockstep: leaving out the protocol models, which need spin")
  return()
endif()

# One test that the model holds, and one for each planted fault that the checker must find.
function(lockstep_model name)
  set(check ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${CMAKE_CURRENT_SOURCE_DIR}/${name}.pml)
  add_test(NAME model_${name} COMMAND ${check})
  set_tests_properties(model_${name} PROPERTIES TIMEOUT 300)
  foreach(fault IN LISTS ARGN)
    add_test(NAME model_${name}_finds_${fault} COMMAND ${check} ${fault})
    set_tests_properties(model_${name}_finds_${fault} PROPERTIES TIMEOUT 300)
  endforeach()
endfunction()

lockstep_model(sleep_wake CHECK_BEFORE_FLAG WAKE_BEFORE_STORE NO_WAKE_COUNT)
lockstep_model(dynamic_barrier UNMARKED_JOIN JOIN_AT_ZERO UNCLAIMED_SEAT EARLY_AWAITED SILENT_LEAVE)
