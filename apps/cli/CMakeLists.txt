add_executable(lockstep_cli
  devices_command.cpp
  graph_input.cpp
  main.cpp
  output_file.cpp
  pagerank_command.cpp
  shared_flags.cpp
  terminal.cpp
  topo_command.cpp)
target_link_libraries(lockstep_cli PRIVATE
  lockstep::graph CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
target_compile_definitions(lockstep_cli PRIVATE LOCKSTEP_VERSION="${PROJECT_VERSION}")
lockstep_warnings(lockstep_cli)
if(TARGET plugins)
  add_dependencies(lockstep_cli plugins)
endif()

# CLI11 is slow to optimise and gains nothing from it.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(lockstep_cli PROPERTIES
  OUTPUT_NAME lockstep
  INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
if(LOCKSTEP_INSTALL)
  install(TARGETS lockstep_cli)
endif()
