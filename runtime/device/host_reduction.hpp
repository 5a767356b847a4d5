#pragma once

#include <cstddef>
#include <span>

#include <lockstep/detail/byte_buffer.hpp>
#include <lockstep/detail/collective_call.hpp>
#include <lockstep/detail/region.hpp>

namespace lockstep::detail {

/// What `queue::reduce` does, for a rank whose buffers are on the host. `out` may be an input.
void reduce_on_host(const collective_call& call, std::span<const region> inputs, std::byte* out,
                    byte_buffer& room);

}  // namespace lockstep::detail
