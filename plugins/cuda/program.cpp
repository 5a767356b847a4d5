#include "program.hpp"

#include <string>

#include "device.hpp"
#include "kernel.hpp"
#include "nvrtc.hpp"

namespace lockstep::cuda {

void compile(lockstep_device* device, std::uint32_t dialect, const char* source,
             const char* options, lockstep_program** program) {
  const std::string image = compile_image(architecture_of(*device), dialect, source, options);
  load(device, image.data(), image.size(), program);
}

void load(lockstep_device* device, const void* image, std::size_t bytes,
          lockstep_program** program) {
  *program =
      new lockstep_program{load_image(device->context, {static_cast<const char*>(image), bytes})};
}

void find_kernel(lockstep_program* program, const char* name, lockstep_kernel** kernel) {
  *kernel = new lockstep_kernel(kernel_in(program->code, name));
}

}  // namespace lockstep::cuda
