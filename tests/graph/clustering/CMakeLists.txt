lockstep_test(clustering LONG SOURCES cdlp_test.cpp triangles_test.cpp LIBRARIES lockstep::graph hwy::hwy)
target_include_directories(test_clustering PRIVATE ${PROJECT_SOURCE_DIR}/algorithms)
