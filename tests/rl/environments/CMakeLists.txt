add_library(lockstep_rl_internals INTERFACE)
target_include_directories(lockstep_rl_internals INTERFACE ${PROJECT_SOURCE_DIR}/algorithms/rl)
target_include_directories(lockstep_rl_internals SYSTEM INTERFACE ${LOCKSTEP_Random123_philox_h})
target_link_libraries(lockstep_rl_internals INTERFACE lockstep::rl)

lockstep_test(environments SOURCES built_in_test.cpp spaces_test.cpp LIBRARIES lockstep_rl_internals)
lockstep_test(gymnasium SOURCES gymnasium_test.cpp LIBRARIES lockstep_rl_internals
              LABELS outside-data)
