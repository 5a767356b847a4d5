lockstep_test(ppo SOURCES arithmetic_test.cpp trainer_test.cpp LIBRARIES lockstep_rl_internals)
set_tests_properties(ppo PROPERTIES RUN_SERIAL ON)
