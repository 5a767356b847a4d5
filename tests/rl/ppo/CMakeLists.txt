lockstep_test(ppo SOURCES arithmetic_test.cpp processes_test.cpp resume_test.cpp trainer_test.cpp
              LIBRARIES lockstep_rl_internals
              DEFINITIONS LOCKSTEP_TRAINER_CHECKPOINT="${CMAKE_CURRENT_SOURCE_DIR}/version1.lsc")
set_tests_properties(ppo PROPERTIES RUN_SERIAL ON)
