lockstep_test(learn SOURCES losses_test.cpp mlp_test.cpp normaliser_test.cpp
              optimiser_test.cpp training_test.cpp LIBRARIES lockstep::learn hwy::hwy)
# For the list of instruction sets, and to check tanh alone.
target_include_directories(test_learn PRIVATE ${PROJECT_SOURCE_DIR}/algorithms)
