#pragma once

#include <lockstep/device_matrix.hpp>

#include "device/queue.hpp"

namespace lockstep::detail {

/// Checks the matrices, and queues their product. Returns false if it is empty.
bool queue_product(queue& work, const device_matrix& left, const device_matrix& right,
                   const device_matrix& out);

}  // namespace lockstep::detail
