target_sources(lockstep_rl PRIVATE policy.cpp policy_file.cpp)
target_include_directories(lockstep_rl SYSTEM PRIVATE ${LOCKSTEP_xxhash_h})
