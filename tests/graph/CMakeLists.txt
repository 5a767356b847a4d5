find_package(ZLIB REQUIRED)

lockstep_test(graph SOURCES build_test.cpp load_test.cpp load_property_test.cpp
              LIBRARIES lockstep::graph ZLIB::ZLIB)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/pagerank/CMakeLists.txt)
  add_subdirectory(pagerank)
endif()
