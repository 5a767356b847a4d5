lockstep_library(lockstep_train train BUILDS_ON learn
  dataset.cpp
  device/device_replica.cpp
  device/resident_network.cpp
  evaluate.cpp
  federated/federate.cpp
  federated/pooled_mean.cpp
  federated/round_plan.cpp
  federated/split.cpp
  fit/compression.cpp
  fit/dense_exchange.cpp
  fit/fit.cpp
  fit/shard.cpp
  fit/top_k_exchange.cpp
  hold_out.cpp
  minibatch.cpp
  model.cpp
  model_file.cpp
  preconditions.cpp
  predict.cpp
  untrained.cpp)
target_include_directories(lockstep_train PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(lockstep_train SYSTEM PRIVATE ${LOCKSTEP_Random123_philox_h})
target_link_libraries(lockstep_train PRIVATE lockstep::input)

include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
lockstep_embed(lockstep_train ${CMAKE_CURRENT_SOURCE_DIR}/device/training.cl)

# Every operation rounds as written, whatever flags a parent project sets.
target_compile_options(lockstep_train PRIVATE -ffp-contract=off -fno-fast-math)

add_subdirectory(read)
lockstep_compile_quickly(lockstep_train)
