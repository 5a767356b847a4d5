set(command LOCKSTEP_COMMAND="$<TARGET_FILE:lockstep_cli>")

lockstep_test(cli SOURCES command_test.cpp graph_test.cpp topo_test.cpp
              LIBRARIES nlohmann_json::nlohmann_json
              DEFINITIONS ${command} LOCKSTEP_VERSION="${PROJECT_VERSION}")
lockstep_test(cli_real_data SOURCES graphalytics_test.cpp real_data_test.cpp
              LIBRARIES nlohmann_json::nlohmann_json
              LABELS outside-data
              DEFINITIONS ${command})
add_dependencies(test_cli lockstep_cli)
add_dependencies(test_cli_real_data lockstep_cli)

add_executable(tuning_witness tuning_witness.cpp)
target_link_libraries(tuning_witness PRIVATE lockstep::lockstep)
target_compile_options(tuning_witness PRIVATE -O0)
lockstep_warnings(tuning_witness)
lockstep_test(probe SOURCES probe_sampling_test.cpp probe_test.cpp tuning_test.cpp
              LIBRARIES lockstep_cli_parts nlohmann_json::nlohmann_json
              DEFINITIONS ${command} $<$<TARGET_EXISTS:plugins>:LOCKSTEP_HAS_PLUGINS>
                          LOCKSTEP_TUNING_WITNESS="$<TARGET_FILE:tuning_witness>"
                          LOCKSTEP_STORED_TUNING="${CMAKE_CURRENT_SOURCE_DIR}/stored/version1.tuning")
add_dependencies(test_probe lockstep_cli tuning_witness)

set(stored LOCKSTEP_STORED_FILES="${CMAKE_CURRENT_SOURCE_DIR}/stored")
lockstep_test(report SOURCES report_test.cpp straggler_test.cpp trace_reader_test.cpp
              LIBRARIES lockstep_cli_parts nlohmann_json::nlohmann_json
              DEFINITIONS ${command} ${stored})
add_dependencies(test_report lockstep_cli)

# Ubuntu's Chromium is a snap, which cannot read the tests' temporary folders.
if(NOT LOCKSTEP_SANITIZE)
  find_program(LOCKSTEP_BROWSER NAMES chromium google-chrome)
  if(LOCKSTEP_BROWSER AND NOT LOCKSTEP_BROWSER MATCHES "/snap/")
    target_sources(test_report PRIVATE report_page_test.cpp)
    target_compile_definitions(test_report PRIVATE LOCKSTEP_BROWSER="${LOCKSTEP_BROWSER}")
  elseif(LOCKSTEP_REQUIRE_ALL)
    message(FATAL_ERROR "Lockstep: the report page's test needs Chromium or Chrome, not as a snap")
  else()
    message(STATUS "Lockstep: leaving out the report page's test, which needs Chromium or Chrome")
  endif()
endif()

if(TARGET plugins)
  target_sources(test_cli PRIVATE devices_test.cpp)
  target_compile_definitions(test_cli PRIVATE LOCKSTEP_MOCK_PLUGIN="$<TARGET_FILE:mock_plugin>"
                             $<$<TARGET_EXISTS:plugin_opencl>:LOCKSTEP_HAS_OPENCL>)
  add_dependencies(test_cli mock_plugin plugins)
endif()

add_library(faulty_environment MODULE faulty_environment.c)
target_include_directories(faulty_environment PRIVATE ${PROJECT_SOURCE_DIR}/include)
lockstep_warnings(faulty_environment)
target_sources(test_cli PRIVATE checkpoint_test.cpp rl_test.cpp)
target_compile_definitions(test_cli PRIVATE
  LOCKSTEP_FAULTY_ENVIRONMENT="$<TARGET_FILE:faulty_environment>"
  LOCKSTEP_STORED_CHECKPOINTS="${CMAKE_CURRENT_SOURCE_DIR}/stored/checkpoints1"
  LOCKSTEP_STORED_RUN="${CMAKE_CURRENT_SOURCE_DIR}/version1")
add_dependencies(test_cli faulty_environment)

if(TARGET plugin_opencl)
  target_sources(test_cli PRIVATE pagerank_device_test.cpp)
  target_compile_definitions(test_cli_real_data PRIVATE LOCKSTEP_HAS_OPENCL)
  add_dependencies(test_cli_real_data plugin_opencl)
  set_property(TEST cli cli_real_data APPEND PROPERTY ENVIRONMENT "POCL_DEVICES=pthread pthread")
endif()

# The real NVRTC compiles the kernels and the plug-in checks their arguments, but none of them runs.
if(TARGET mock_cuda)
  foreach(precision float double)
    add_test(NAME pagerank_on_mock_cuda_${precision}
             COMMAND lockstep_cli graph pagerank --generate kron:8 --iterations 1
                     --precision ${precision} --device cuda:0,cuda:1)
    set_tests_properties(pagerank_on_mock_cuda_${precision} PROPERTIES
      TIMEOUT 60 ENVIRONMENT LOCKSTEP_CUDA_DRIVER=$<TARGET_FILE:mock_cuda>)
  endforeach()
endif()

lockstep_test(cli_train SOURCES train_test.cpp LIBRARIES nlohmann_json::nlohmann_json
              DEFINITIONS ${command})
add_dependencies(test_cli_train lockstep_cli)
if(LOCKSTEP_MPIRUN)
  target_sources(test_cli_train PRIVATE mpirun_train_test.cpp)
  target_compile_definitions(test_cli_train PRIVATE LOCKSTEP_MPIRUN="${LOCKSTEP_MPIRUN}"
    LOCKSTEP_FAULTY_ENVIRONMENT="$<TARGET_FILE:faulty_environment>")
  add_dependencies(test_cli_train faulty_environment)
endif()
