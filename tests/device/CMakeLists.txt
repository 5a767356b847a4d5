# The mock lies apart from the real plug-ins, so that only a test that names it finds it.
set(host ${PROJECT_SOURCE_DIR}/plugins/host)
add_library(mock_host OBJECT ${host}/host.c ${host}/reduce.c)
target_compile_definitions(mock_host PRIVATE lockstep_plugin_entry=host_plugin_entry)
add_library(mock_plugin MODULE mock_plugin.cpp $<TARGET_OBJECTS:mock_host>)
add_library(plain_library MODULE ${host}/reduce.c)
foreach(target mock_host mock_plugin plain_library)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF C_VISIBILITY_PRESET hidden
    CXX_VISIBILITY_PRESET hidden)
endforeach()
set_target_properties(mock_host plain_library PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
set_target_properties(mock_plugin PROPERTIES PREFIX "" OUTPUT_NAME lockstep-mock)
target_compile_options(mock_plugin PRIVATE -O0)
lockstep_warnings(mock_plugin)

lockstep_test(devices
              SOURCES abi_test.cpp group_test.cpp loader_test.cpp node_test.cpp stream_test.cpp
              DEFINITIONS LOCKSTEP_MOCK_PLUGIN="$<TARGET_FILE:mock_plugin>"
                          LOCKSTEP_PLAIN_LIBRARY="$<TARGET_FILE:plain_library>"
                          $<$<TARGET_EXISTS:plugin_opencl>:LOCKSTEP_HAS_OPENCL>)
add_dependencies(test_devices mock_plugin plain_library plugins)
set_tests_properties(devices PROPERTIES RUN_SERIAL ON ENVIRONMENT "POCL_DEVICES=pthread pthread")
