// Compiles source with NVRTC, which needs no GPU.
#pragma once

#include <cstdint>
#include <string>

namespace lockstep::cuda {

/// Gives a cubin for the architecture, or PTX if that is newer than NVRTC. `options` are split at
/// spaces outside double quotes.
std::string compile_image(int architecture, std::uint32_t dialect, const char* source,
                          const char* options);

}  // namespace lockstep::cuda
