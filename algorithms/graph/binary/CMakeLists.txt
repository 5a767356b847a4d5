target_sources(lockstep_graph PRIVATE layout.cpp map_file.cpp read_binary.cpp save.cpp soundness.cpp)
target_include_directories(lockstep_graph SYSTEM PRIVATE ${LOCKSTEP_xxhash_h})
