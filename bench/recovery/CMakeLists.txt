lockstep_benchmark(recovery SOURCES main.cpp)
