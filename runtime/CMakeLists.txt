find_package(Threads REQUIRED)
find_package(TBB 2021.5 REQUIRED)
find_package(hwloc REQUIRED)
find_package(hwy 1.0 CONFIG REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS context)
find_path(LOCKSTEP_xxhash_h xxhash.h REQUIRED)

set(number_sources
  numbers/codec.cpp
  numbers/exact_array.cpp
  numbers/exact_columns.cpp
  numbers/fixed_point.cpp
  numbers/narrow.cpp)
# They count on every operation rounding as written, whatever flags a parent project sets.
# Options of their own also keep them out of unity builds, which Highway's files cannot join.
set_source_files_properties(${number_sources} collective/kernels.cpp PROPERTIES
                            COMPILE_OPTIONS "-ffp-contract=off;-fno-fast-math")
if(LOCKSTEP_SANITIZE)
  set_property(SOURCE ${number_sources} APPEND PROPERTY COMPILE_OPTIONS -O1)
endif()
if(LOCKSTEP_SANITIZE STREQUAL "thread")
  set_property(SOURCE collective/kernels.cpp APPEND PROPERTY COMPILE_OPTIONS -O1)
endif()

set_source_files_properties(version.cpp PROPERTIES
                            COMPILE_DEFINITIONS LOCKSTEP_VERSION="${PROJECT_VERSION}")

include(device/core.cmake)

lockstep_library(lockstep lockstep
  topology/affinity.cpp
  topology/combining_tree.cpp
  topology/cpu_claims.cpp
  topology/layout.cpp
  topology/pages.cpp
  topology/pci.cpp
  topology/placement.cpp
  topology/topology.cpp
  trace/account.cpp
  trace/clock.cpp
  trace/destination.cpp
  trace/json_writer.cpp
  trace/meeting_reckoner.cpp
  trace/recorder.cpp
  trace/recovery_log.cpp
  trace/session.cpp
  trace/stage_reckoner.cpp
  trace/step_sorter.cpp
  trace/timeline.cpp
  trace/trace.cpp
  trace/trace_events.cpp
  trace/trace_file.cpp
  sync/anonymous_barrier.cpp
  sync/arrival_tree.cpp
  sync/barrier_core.cpp
  sync/broken_barrier.cpp
  sync/dynamic_arrival.cpp
  sync/dynamic_barrier.cpp
  sync/dynamic_failure.cpp
  sync/dynamic_roster.cpp
  sync/dynamic_tiers.cpp
  sync/dynamic_tracing.cpp
  sync/indexed_barrier.cpp
  sync/occupancy.cpp
  sync/sense_barrier.cpp
  sync/sleepers.cpp
  sync/stall_reporter.cpp
  sync/tournament_barrier.cpp
  sync/wait.cpp
  workers/fiber.cpp
  workers/fiber_scheduler.cpp
  workers/parking.cpp
  workers/pinning.cpp
  workers/pool.cpp
  workers/stack_pool.cpp
  workers/watchdog.cpp
  ${number_sources}
  collective/algorithms.cpp
  collective/choice.cpp
  collective/dynamic_reduction.cpp
  collective/hierarchical.cpp
  collective/job.cpp
  collective/kernels.cpp
  collective/reducer.cpp
  collective/reduction.cpp
  collective/reduction_tree.cpp
  collective/seating.cpp
  collective/sparse_reduction.cpp
  collective/sparse_vector.cpp
  collective/terms.cpp
  transport/bundles.cpp
  transport/ferry.cpp
  transport/gateway.cpp
  transport/movement.cpp
  transport/named_collective.cpp
  transport/own_all_reduce.cpp
  transport/process_group.cpp
  transport/sliced_reduction.cpp
  transport/vigil.cpp
  transport/whole_reduction.cpp
  rank/allotment.cpp
  rank/async_queue.cpp
  rank/cohort.cpp
  rank/collect.cpp
  rank/courier.cpp
  rank/endpoint.cpp
  rank/failure.cpp
  rank/inquest.cpp
  rank/lane.cpp
  rank/ledger.cpp
  rank/membership.cpp
  rank/mission.cpp
  rank/pending.cpp
  rank/post_office.cpp
  rank/post_office_cuts.cpp
  rank/roll_call.cpp
  rank/sentry.cpp
  rank/sparse_mission.cpp
  rank/spawn.cpp
  rank/split.cpp
  rank/station.cpp
  rank/team.cpp
  rank/traced_call.cpp
  superstep/chunk_plan.cpp
  superstep/flow_stage.cpp
  superstep/loop.cpp
  superstep/loop_shares.cpp
  superstep/mixed_stage.cpp
  superstep/scheduler.cpp
  superstep/side_threads.cpp
  superstep/superstep.cpp
  superstep/task_graph.cpp
  recovery/background_writer.cpp
  recovery/checkpoint_file.cpp
  recovery/checkpoint_folder.cpp
  recovery/council.cpp
  recovery/keeper.cpp
  recovery/keeper_start.cpp
  recovery/rank_state.cpp
  recovery/recovery.cpp
  recovery/saved_mail.cpp
  recovery/snapshot.cpp
  recovery/snapshot_transfer.cpp
  ${lockstep_device_core}
  device/collective_terms.cpp
  device/device_group.cpp
  device/host_reduction.cpp
  device/host_relay.cpp
  device/locality.cpp
  device/nodes.cpp
  cluster/shared_memory/circle.cpp
  cluster/shared_memory/doorbell.cpp
  cluster/shared_memory/join_by_name.cpp
  cluster/shared_memory/joining.cpp
  cluster/shared_memory/port_pool.cpp
  cluster/shared_memory/shared_failure.cpp
  cluster/shared_memory/shared_file.cpp
  cluster/shared_memory/shared_transport.cpp
  cluster/shared_memory/tenant.cpp
  workers/stop_scope.cpp
  runtime.cpp
  version.cpp)

foreach(kind lockstep lockstep_shared)
  target_compile_features(${kind} PUBLIC cxx_std_20)
  target_include_directories(${kind} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                            $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${kind} PUBLIC Threads::Threads)
endforeach()
lockstep_compile_quickly(lockstep)
target_include_directories(lockstep PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(lockstep SYSTEM PRIVATE ${LOCKSTEP_xxhash_h})
target_link_libraries(lockstep PRIVATE TBB::tbb hwloc::hwloc hwy::hwy Boost::context ${CMAKE_DL_LIBS})

# How a program finds the plug-ins: see device/plugin_files.cpp.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(lockstep PRIVATE LOCKSTEP_BIN_TO_LIB="${bin_to_lib}")
if(LOCKSTEP_BUILD_PLUGINS AND NOT PROJECT_IS_TOP_LEVEL)
  target_link_options(lockstep INTERFACE
    LINKER:-rpath,${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}/lockstep)
endif()

# GCC pairs up the two words of a range or span by storing them and loading both at once. That load
# stalls, and the stalls add up to a third of a small collective.
target_compile_options(lockstep PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-tree-slp-vectorize>)
