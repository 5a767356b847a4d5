find_package(ZLIB REQUIRED)

lockstep_test(graph SOURCES build_test.cpp resume_test.cpp weights_test.cpp
              LIBRARIES lockstep::graph ZLIB::ZLIB)

add_subdirectory(clustering)
add_subdirectory(binary)
add_subdirectory(communities)
add_subdirectory(pagerank)
add_subdirectory(programs)
add_subdirectory(read)
add_subdirectory(traversal)
