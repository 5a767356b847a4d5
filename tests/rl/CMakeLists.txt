add_library(lockstep_rl_internals INTERFACE)
target_include_directories(lockstep_rl_internals INTERFACE ${PROJECT_SOURCE_DIR}/algorithms/rl)
target_include_directories(lockstep_rl_internals SYSTEM INTERFACE ${LOCKSTEP_Random123_philox_h})
target_link_libraries(lockstep_rl_internals INTERFACE lockstep::rl)

add_subdirectory(ppo)
# These are serial.
if(NOT LOCKSTEP_SANITIZE STREQUAL "thread")
  add_subdirectory(environments)
  add_subdirectory(policy)
endif()
