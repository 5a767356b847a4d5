# Compiles common/reduction.cl to a fatbin, once for each variant that reducer.cpp chooses from.

set(LOCKSTEP_CUDA_ARCHITECTURES "75;80;90" CACHE STRING
    "Compute capabilities that get machine code. Later ones use the PTX of the first.")
set(architectures ${LOCKSTEP_CUDA_ARCHITECTURES})
if(LOCKSTEP_SANITIZE)
  # The sanitizers see only the host's side.
  list(GET architectures 0 architectures)
endif()
list(GET architectures 0 oldest)
list(TRANSFORM architectures PREPEND sm_)
list(JOIN architectures , machines)

set(nvcc_command ${CUDAToolkit_NVCC_EXECUTABLE} -Wno-deprecated-gpu-targets
                 -arch=compute_${oldest} -code=compute_${oldest},${machines})
if(CMAKE_CUDA_HOST_COMPILER)
  list(APPEND nvcc_command -ccbin ${CMAKE_CUDA_HOST_COMPILER})
endif()
if(LOCKSTEP_WARNINGS_AS_ERRORS)
  list(APPEND nvcc_command -Werror all-warnings -Xptxas --warn-on-spills,--warn-on-local-memory-usage)
endif()

set(variants "#ifndef __maxnreg__  // before CUDA 12.4
#define __maxnreg__(count)
#endif
")
foreach(format float32 float16 bfloat16)
  string(TOUPPER ${format} constant)
  foreach(capacity 1 2 4 8)
    if(capacity GREATER 2)
      set(count "min(input_count, ${capacity}u)")
      set(registers "")
    else()
      # With so few loads in a thread, it takes many threads to fill the memory's pipeline.
      set(count ${capacity})
      set(registers "__maxnreg__(40)")
    endif()
    string(APPEND variants "
namespace ${format}_${capacity} {
#define reduce ${registers} reduce_${format}_${capacity}
#define INPUT_FORMAT ${constant}
#define INPUT_COUNT ${count}
#include \"reduction.cl\"
#undef INPUT_COUNT
#undef INPUT_FORMAT
#undef reduce
}
")
  endforeach()
endforeach()

set(reduction_source ${CMAKE_CURRENT_BINARY_DIR}/reductions.cu)
set(fatbin ${CMAKE_CURRENT_BINARY_DIR}/reductions.fatbin)
file(CONFIGURE OUTPUT ${reduction_source} CONTENT "${variants}")

get_filename_component(common ../common ABSOLUTE)
set(compile_reductions ${nvcc_command} -I${common} -fatbin --no-compress ${reduction_source})
add_custom_command(OUTPUT ${fatbin} COMMAND ${compile_reductions} -o ${fatbin}
                   DEPENDS ${reduction_source} ${common}/reduction.cl VERBATIM)
add_custom_target(cuda_resource_report COMMAND ${compile_reductions} -Xptxas -v -o report.fatbin
                  VERBATIM)
