target_sources(lockstep_graph PRIVATE
  arc_tiles.cpp
  gather.cpp
  pagerank.cpp
  stopping_rule.cpp)

# GCC vectorises a loop that selects between floats only if it need not keep the exception flags
# exact. No value changes.
set_source_files_properties(pagerank.cpp TARGET_DIRECTORY lockstep_graph
  PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
