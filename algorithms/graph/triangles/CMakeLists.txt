target_sources(lockstep_graph PRIVATE count.cpp lcc.cpp ordered_rows.cpp)
