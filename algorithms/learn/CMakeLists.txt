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

target_sources(lockstep_learn PRIVATE replace_file.cpp safetensors.cpp)
# It is only headers, so the installed package need not find it.
target_link_libraries(lockstep_learn PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
