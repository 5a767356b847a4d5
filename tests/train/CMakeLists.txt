# These are serial, or run oneTBB's tasks.
if(NOT LOCKSTEP_SANITIZE STREQUAL "thread")
  find_package(ZLIB REQUIRED)
  lockstep_test(train_model SOURCES load_test.cpp model_test.cpp predict_test.cpp
                LIBRARIES lockstep::train ZLIB::ZLIB
                DEFINITIONS LOCKSTEP_STORED_FILES="${CMAKE_CURRENT_SOURCE_DIR}/stored")
endif()

lockstep_test(train_fit SOURCES federated_test.cpp fit_test.cpp processes_test.cpp
              LIBRARIES lockstep::train)
target_include_directories(test_train_fit PRIVATE ${PROJECT_SOURCE_DIR}/algorithms)
target_include_directories(test_train_fit SYSTEM PRIVATE ${LOCKSTEP_Random123_philox_h})

if(TARGET plugin_opencl)
  lockstep_test(train_devices SOURCES device_test.cpp LIBRARIES lockstep::train)
  add_dependencies(test_train_devices plugin_host plugin_opencl)
  set_property(TEST train_devices PROPERTY ENVIRONMENT
               "POCL_DEVICES=pthread pthread" POCL_MEMORY_LIMIT=1)
  if(TARGET plugin_cuda)
    add_dependencies(test_train_devices mock_cuda plugin_cuda)
    add_test(NAME train_on_mock_cuda COMMAND test_train_devices [mock-cuda])
    set_tests_properties(train_on_mock_cuda PROPERTIES TIMEOUT 60
      ENVIRONMENT "LOCKSTEP_CUDA_DRIVER=$<TARGET_FILE:mock_cuda>;LOCKSTEP_CUBLAS=none")
  endif()
endif()
