# These are serial, or run only loops.
if(NOT LOCKSTEP_SANITIZE STREQUAL "thread")
  lockstep_test(train_model SOURCES model_test.cpp LIBRARIES lockstep::train)
endif()
