add_subdirectory(environments)
add_subdirectory(policy)
add_subdirectory(ppo)
