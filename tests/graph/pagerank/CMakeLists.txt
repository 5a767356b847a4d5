lockstep_test(pagerank LONG SOURCES pagerank_test.cpp partition_test.cpp personalised_test.cpp
              LIBRARIES lockstep::graph)
target_include_directories(test_pagerank PRIVATE ${PROJECT_SOURCE_DIR}/algorithms/graph)

if(TARGET plugin_opencl)
  target_sources(test_pagerank PRIVATE device_test.cpp)
  add_dependencies(test_pagerank plugin_opencl)
  set_property(TEST pagerank APPEND PROPERTY ENVIRONMENT "POCL_DEVICES=pthread pthread pthread")
endif()
