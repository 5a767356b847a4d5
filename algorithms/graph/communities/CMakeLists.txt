target_sources(lockstep_graph PRIVATE
  communities.cpp
  contraction.cpp
  first_level.cpp
  local_moving.cpp
  refinement.cpp
  turns.cpp)
