# What tests, fuzzers and benchmarks also call.
add_library(lockstep_cli_parts STATIC
  figures.cpp
  probe/bandwidth.cpp
  probe/costs.cpp
  probe/drawing.cpp
  probe/latency.cpp
  probe/links.cpp
  probe/nodes.cpp
  report/advice.cpp
  report/diagnosis.cpp
  report/json_stream.cpp
  report/json_view.cpp
  report/read_trace.cpp
  report/text_view.cpp
  report/timeline.cpp
  terminal.cpp)
target_include_directories(lockstep_cli_parts
  PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/support)
target_link_libraries(lockstep_cli_parts
  PUBLIC lockstep::lockstep nlohmann_json::nlohmann_json PRIVATE fmt::fmt)
lockstep_warnings(lockstep_cli_parts)
lockstep_compile_quickly(lockstep_cli_parts)

include(embed)
foreach(part page.html page.css elements.js heat_map.js task_graph.js timeline.js page.js)
  lockstep_embed(lockstep_cli_parts ${CMAKE_CURRENT_SOURCE_DIR}/report/page/${part})
endforeach()

add_executable(lockstep_cli
  checkpoint_flags.cpp
  curve.cpp
  device_list.cpp
  devices_command.cpp
  graph/analysis.cpp
  graph/distance_commands.cpp
  graph/graph_input.cpp
  graph/grouping_commands.cpp
  graph/info_command.cpp
  graph/pagerank_command.cpp
  graph/triangle_commands.cpp
  graph/value_table.cpp
  graph/writing_commands.cpp
  launch/launch.cpp
  launch/launcher.cpp
  main.cpp
  output_file.cpp
  probe/probe_command.cpp
  report/report_command.cpp
  rl/agent_log.cpp
  rl/curve_svg.cpp
  rl/environment_choice.cpp
  rl/eval_command.cpp
  rl/learning_curve.cpp
  rl/list_command.cpp
  rl/metrics.cpp
  rl/run_folder.cpp
  rl/settings.cpp
  rl/settings_file.cpp
  rl/train_command.cpp
  rl/train_report.cpp
  shared_flags.cpp
  spelling.cpp
  spreadsheet.cpp
  stop_signals.cpp
  table_flags.cpp
  topo_command.cpp
  train/data_flags.cpp
  train/divergence.cpp
  train/predict_command.cpp
  train/training_command.cpp
  train/training_flags.cpp
  train/training_report.cpp
  words.cpp
  workforce.cpp
  write_lines.cpp)
target_link_libraries(lockstep_cli PRIVATE
  lockstep_cli_parts lockstep::graph lockstep::rl lockstep::train
  CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
lockstep_warnings(lockstep_cli)
lockstep_compile_quickly(lockstep_cli -O1)  # its time goes into the libraries
if(TARGET plugins)
  add_dependencies(lockstep_cli plugins)
endif()

# CLI11 is slow to optimise and gains nothing from it.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(lockstep_cli PROPERTIES
  OUTPUT_NAME lockstep
  INSTALL_RPATH "$ORIGIN/${bin_to_lib}/${lockstep_carried_folder}")
if(BUILD_SHARED_LIBS)
  set_property(TARGET lockstep_cli APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
endif()
lockstep_installed_run_path(lockstep_cli)
if(LOCKSTEP_INSTALL)
  install(TARGETS lockstep_cli)
endif()

# The MPI bridge, which the command loads under a launcher. It finds the runtime in the command.
# In the plug-ins' own folder, it would be listed as one that is broken.
set(bridge_folder lockstep/command)
target_compile_definitions(lockstep_cli PRIVATE
  LOCKSTEP_MPI_MODULE="${bin_to_lib}/${bridge_folder}/mpi_bridge.so")
if(TARGET lockstep::mpi)
  add_library(lockstep_cli_mpi MODULE launch/module.cpp $<TARGET_OBJECTS:lockstep_mpi>)
  target_include_directories(lockstep_cli_mpi PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_compile_features(lockstep_cli_mpi PRIVATE cxx_std_20)
  target_link_libraries(lockstep_cli_mpi PRIVATE MPI::MPI_CXX)
  target_link_options(lockstep_cli_mpi PRIVATE LINKER:--as-needed)
  lockstep_warnings(lockstep_cli_mpi)
  set_target_properties(lockstep_cli_mpi PROPERTIES
    PREFIX "" OUTPUT_NAME mpi_bridge
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}/${bridge_folder})
  lockstep_installed_run_path(lockstep_cli_mpi)
  add_dependencies(lockstep_cli_mpi lockstep_mpi)
  add_dependencies(lockstep_cli lockstep_cli_mpi)
  # Nothing else is exported, lest it take the place of a user's library's own.
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/launch/exports.list)
  set_property(TARGET lockstep_cli APPEND PROPERTY LINK_DEPENDS ${exports})
  target_link_options(lockstep_cli PRIVATE LINKER:--dynamic-list=${exports})
  if(LOCKSTEP_INSTALL)
    install(TARGETS lockstep_cli_mpi LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/${bridge_folder}
            COMPONENT mpi)
  endif()
endif()
