// Compiled code: a cubin, a fatbin or PTX.
#pragma once

#include <string_view>

#include "context.hpp"

namespace lockstep::cuda {

using owned_module = owned<CUmodule, &driver_api::cuModuleUnload>;

/// The image needs no alignment, and PTX no final zero. A failure carries the driver's log.
owned_module load_image(CUcontext context, std::string_view image);

}  // namespace lockstep::cuda
