find_path(LOCKSTEP_xxhash_h xxhash.h REQUIRED)

target_sources(lockstep_rl PRIVATE policy.cpp)
target_include_directories(lockstep_rl SYSTEM PRIVATE ${LOCKSTEP_xxhash_h})
