find_package(hwy CONFIG REQUIRED)

lockstep_test(numbers SOURCES exact_test.cpp narrow_test.cpp LIBRARIES lockstep_internals hwy::hwy)
lockstep_test(golden_numbers SOURCES golden_test.cpp LIBRARIES lockstep_internals hwy::hwy
              LABELS outside-data)
