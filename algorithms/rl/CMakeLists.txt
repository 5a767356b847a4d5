lockstep_library(lockstep_rl rl)
target_include_directories(lockstep_rl PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(lockstep_rl SYSTEM PRIVATE ${LOCKSTEP_Random123_philox_h})
target_link_libraries(lockstep_rl PUBLIC lockstep::learn)

add_subdirectory(environments)
add_subdirectory(policy)
add_subdirectory(ppo)
