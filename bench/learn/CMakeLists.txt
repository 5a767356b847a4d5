find_package(hwy 1.0 CONFIG REQUIRED)

lockstep_benchmark(learn SOURCES library_pass.cpp main.cpp LIBRARIES lockstep::learn hwy::hwy)
# The peers borrow the tanh and the transposition, which have no public header.
target_include_directories(bench_learn PRIVATE ${PROJECT_SOURCE_DIR}/algorithms)

# Lockstep picks its kernels at run time. The loops around the peers get the same instructions.
if(LOCKSTEP_HAS_MARCH_NATIVE)
  set_source_files_properties(library_pass.cpp PROPERTIES COMPILE_OPTIONS -march=native)
endif()

function(learn_peer name source header library package)
  string(TOUPPER ${name} upper)
  find_path(LOCKSTEP_${upper}_INCLUDE_DIR ${header})
  find_library(LOCKSTEP_${upper}_LIBRARY ${library})
  if(LOCKSTEP_${upper}_INCLUDE_DIR AND LOCKSTEP_${upper}_LIBRARY)
    target_sources(bench_learn PRIVATE ${source})
    target_include_directories(bench_learn SYSTEM PRIVATE ${LOCKSTEP_${upper}_INCLUDE_DIR})
    target_link_libraries(bench_learn PRIVATE ${LOCKSTEP_${upper}_LIBRARY} ${ARGN})
    set_property(SOURCE main.cpp APPEND PROPERTY COMPILE_DEFINITIONS LOCKSTEP_HAS_${upper})
  else()
    message(STATUS "Lockstep: the learning benchmark leaves out ${name} (${package})")
  endif()
endfunction()

learn_peer(OpenBLAS openblas.cpp openblas_config.h openblas libopenblas-dev)
learn_peer(oneDNN onednn.cpp dnnl.h dnnl libdnnl-dev OpenMP::OpenMP_CXX)
# LIBXSMM refers to a BLAS, though these products never reach it.
if(LOCKSTEP_OPENBLAS_LIBRARY)
  learn_peer(LIBXSMM libxsmm.cpp libxsmm.h xsmm libxsmm-dev ${LOCKSTEP_OPENBLAS_LIBRARY})
endif()
