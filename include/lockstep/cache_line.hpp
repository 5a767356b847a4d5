#pragma once

#include <cstddef>

namespace lockstep {

/// The alignment that keeps one writer's data away from another's, and the most that Lockstep's
/// containers and reductions give. It is two 64-byte lines, because Intel cores fetch lines in
/// pairs and Apple and POWER cores have lines of this size.
inline constexpr std::size_t line_pair = 128;

}  // namespace lockstep
