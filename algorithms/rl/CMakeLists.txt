lockstep_library(lockstep_rl rl BUILDS_ON learn)
target_include_directories(lockstep_rl PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(lockstep_rl SYSTEM PRIVATE ${LOCKSTEP_Random123_philox_h})

add_subdirectory(environments)
add_subdirectory(policy)
add_subdirectory(ppo)
