find_package(hwy 1.0 CONFIG REQUIRED)

lockstep_library(lockstep_learn learn
  digest.cpp
  initialise.cpp
  kernels/kernels.cpp
  layers.cpp
  losses.cpp
  mlp.cpp
  network_metadata.cpp
  network_tensors.cpp
  normaliser.cpp
  optimiser.cpp
  safetensors.cpp)
target_include_directories(lockstep_learn PRIVATE ${PROJECT_SOURCE_DIR}/algorithms)
target_include_directories(lockstep_learn SYSTEM PRIVATE ${LOCKSTEP_Random123_philox_h}
                           ${LOCKSTEP_xxhash_h})
target_link_libraries(lockstep_learn PRIVATE hwy::hwy nlohmann_json::nlohmann_json)

# Every operation rounds as written, whatever flags a parent project sets.
target_compile_options(lockstep_learn PRIVATE -ffp-contract=off -fno-fast-math)
# JSON is slow to optimise, and a header is read once.
set_source_files_properties(safetensors.cpp PROPERTIES COMPILE_OPTIONS -O0)
# Highway compiles it by including it again for each instruction set.
set_source_files_properties(kernels/kernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
