# These are serial, or run only loops.
if(NOT LOCKSTEP_SANITIZE STREQUAL "thread")
  lockstep_test(train_model SOURCES model_test.cpp LIBRARIES lockstep::train)
endif()

lockstep_test(train_fit SOURCES federated_test.cpp fit_test.cpp LIBRARIES lockstep::train)
target_include_directories(test_train_fit PRIVATE ${PROJECT_SOURCE_DIR}/algorithms)
target_include_directories(test_train_fit SYSTEM PRIVATE ${LOCKSTEP_Random123_philox_h})
