add_executable(soak EXCLUDE_FROM_ALL
  barriers.cpp
  checks.cpp
  holdings.cpp
  main.cpp
  members.cpp
  peers.cpp
  rank_program.cpp
  ranks.cpp
  recovery.cpp
  setting.cpp
  supersteps.cpp
  supervisor.cpp)
target_include_directories(soak PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(soak PRIVATE lockstep::lockstep)
lockstep_compile_quickly(soak -O1 -g1)
lockstep_warnings(soak)
