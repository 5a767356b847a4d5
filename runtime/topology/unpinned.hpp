#pragma once

#include <lockstep/function_ref.hpp>

namespace lockstep::detail {

/// Runs `body` with the mask that the thread had before Lockstep pinned it, so that the threads
/// which a driver starts do not all inherit one CPU.
void unpinned(function_ref<void()> body);

}  // namespace lockstep::detail
