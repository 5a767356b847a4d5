target_sources(lockstep_graph PRIVATE
  arc_fractions.cpp
  arc_tiles.cpp
  cpu_iteration.cpp
  device/device_iteration.cpp
  device/partition.cpp
  device/quads.cpp
  device/requirements.cpp
  device/resident_part.cpp
  device/schedule.cpp
  gather.cpp
  pagerank.cpp
  stopping_rule.cpp
  teleports.cpp)

include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
lockstep_embed(lockstep_graph ${CMAKE_CURRENT_SOURCE_DIR}/device/pagerank.cl)

# GCC vectorises a loop that selects between floats only if it need not keep the exception flags
# exact. No value changes.
set_source_files_properties(cpu_iteration.cpp TARGET_DIRECTORY lockstep_graph
  PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
