// The checks of a device collective: first each rank's own arguments, then that all agree.
#pragma once

#include <cstddef>

#include <lockstep/device_group.hpp>

namespace lockstep::detail {

/// What a rank shows the others.
struct device_offer {
  const device_request& asked;
  device_order order;
  region on_host = {};  ///< The input and then the result, in a call that is done there.
};

/// Throws `error` for a bad root, size, overlap or mix of places.
void admit(const device_request& asked, const membership& place);

/// Throws `error`, and names both ranks, if two offers for the same kind of call differ.
void check_agreement(const device_offer& first, const device_offer& other, std::size_t other_id,
                     const membership& place);

}  // namespace lockstep::detail
