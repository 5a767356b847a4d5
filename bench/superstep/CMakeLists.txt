find_package(TBB REQUIRED)
lockstep_benchmark(superstep
  SOURCES main.cpp chained_loops.cpp conjugate_gradient.cpp scalar_reduction.cpp
  LIBRARIES OpenMP::OpenMP_CXX TBB::tbb)
