#pragma once

#include <cstddef>

#include <lockstep/device_buffer.hpp>

namespace lockstep {

/// A buffer or slice, as `stream::multiply` sees it: `rows` of `columns` items, each row starting
/// `stride` items after the one before.
struct device_matrix {
  device_buffer<float> items;
  std::size_t rows;
  std::size_t columns;
  std::size_t stride = columns;
  bool is_transposed = false;  ///< The other members describe the memory all the same.

  device_matrix transposed() const { return {items, rows, columns, stride, !is_transposed}; }
};

}  // namespace lockstep
