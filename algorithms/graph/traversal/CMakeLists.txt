target_sources(lockstep_graph PRIVATE
  arc_plan.cpp
  bfs.cpp
  choose_delta.cpp
  crew.cpp
  frontier.cpp
  search.cpp
  set_forms.cpp
  sssp.cpp
  wcc.cpp)
