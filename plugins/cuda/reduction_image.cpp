// The assembler takes the fatbin in at once; as an array, it would take seconds to compile.

#include "reducer.hpp"

asm(R"(
  .pushsection .rodata
  .hidden lockstep_fatbin_start, lockstep_fatbin_end
  .globl lockstep_fatbin_start, lockstep_fatbin_end
lockstep_fatbin_start:
  .incbin ")" LOCKSTEP_FATBIN R"("
lockstep_fatbin_end:
  .popsection
)");

extern "C" const char lockstep_fatbin_start[];
extern "C" const char lockstep_fatbin_end[];

std::string_view lockstep::cuda::reduction_image() noexcept {
  return {lockstep_fatbin_start, lockstep_fatbin_end};
}
