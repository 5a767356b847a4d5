target_sources(lockstep_rl PRIVATE policy.cpp policy_file.cpp)
