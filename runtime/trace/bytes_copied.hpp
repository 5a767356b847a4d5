#pragma once

#include <cstdint>

namespace lockstep::detail::tracing {

/// How much the calling thread has asked streams to copy. It has a header to itself, because the
/// device core also builds without the rest of the runtime.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local std::uint64_t bytes_copied = 0;

}  // namespace lockstep::detail::tracing
