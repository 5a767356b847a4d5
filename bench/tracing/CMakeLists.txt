lockstep_benchmark(tracing SOURCES main.cpp LIBRARIES nlohmann_json::nlohmann_json)
