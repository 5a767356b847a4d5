target_sources(lockstep_graph PRIVATE
  agenda.cpp
  block_map.cpp
  courier.cpp
  mail.cpp
  push.cpp
  supersteps.cpp)
