lockstep_library(lockstep_learn learn
  initialise.cpp
  layers.cpp
  losses.cpp
  mlp.cpp
  normaliser.cpp
  optimiser.cpp)
target_include_directories(lockstep_learn PRIVATE ${PROJECT_SOURCE_DIR}/algorithms)
target_include_directories(lockstep_learn SYSTEM PRIVATE ${LOCKSTEP_Random123_philox_h})
# Every operation rounds as written, whatever flags a parent project sets.
target_compile_options(lockstep_learn PRIVATE -ffp-contract=off -fno-fast-math)
