lockstep_benchmark(report SOURCES main.cpp LIBRARIES lockstep_cli_parts)
