lockstep_benchmark(numbers SOURCES main.cpp formats.cpp sums.cpp)
# The kernels that collectives call have no public header.
target_include_directories(bench_numbers PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
