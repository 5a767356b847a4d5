find_package(hwy 1.0 CONFIG REQUIRED)

target_sources(lockstep_graph PRIVATE cdlp.cpp election.cpp few_votes.cpp)
target_link_libraries(lockstep_graph PRIVATE hwy::hwy)

# Highway compiles it by including it again for each instruction set.
set_source_files_properties(few_votes.cpp TARGET_DIRECTORY lockstep_graph PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON INCLUDE_DIRECTORIES ${CMAKE_CURRENT_SOURCE_DIR})
