lockstep_test(policy SOURCES policy_test.cpp safetensors_test.cpp LIBRARIES lockstep::rl
              DEFINITIONS LOCKSTEP_STORED_POLICY="${CMAKE_CURRENT_SOURCE_DIR}/version1.safetensors")
