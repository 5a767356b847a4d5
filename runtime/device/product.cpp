#include "device/product.hpp"

#include <algorithm>
#include <cstdint>
#include <string>

namespace lockstep::detail {
namespace {

constexpr std::size_t longest_side = INT32_MAX;

std::size_t height_of(const device_matrix& matrix) noexcept {
  return matrix.is_transposed ? matrix.columns : matrix.rows;
}

std::size_t width_of(const device_matrix& matrix) noexcept {
  return matrix.is_transposed ? matrix.rows : matrix.columns;
}

std::string size_of(const device_matrix& matrix) {
  return std::to_string(height_of(matrix)) + " by " + std::to_string(width_of(matrix));
}

[[noreturn]] void refuse_product(const device& where, const std::string& reason) {
  device_access::of(where).fail(LOCKSTEP_INVALID, "multiply", reason);
}

/// From the matrix's first item to its last.
region extent_of(const device& where, const char* name, const device_matrix& matrix) {
  const auto refuse = [&](const std::string& reason) { refuse_product(where, name + reason); };
  const auto& [items, rows, columns, stride, is_transposed] = matrix;
  if (items.where() != where) refuse(" is on " + items.where().id());
  if (std::max({rows, columns, stride}) > longest_side) refuse(" has a side of 2^31 or more");
  if (stride < columns) refuse(" has a stride that is less than its columns");
  const std::size_t needed = rows == 0 || columns == 0 ? 0 : (rows - 1) * stride + columns;
  if (needed > items.size()) {
    refuse(" needs " + std::to_string(needed) + " items, and its buffer has " +
           std::to_string(items.size()));
  }
  return bytes_of(items).part(0, needed * sizeof(float));
}

}  // namespace

bool queue_product(queue& work, const device_matrix& left, const device_matrix& right,
                   const device_matrix& out) {
  const device& where = work.where();
  const region lefts = extent_of(where, "the left matrix", left);
  const region rights = extent_of(where, "the right matrix", right);
  const region outs = extent_of(where, "the output", out);
  if (width_of(left) != height_of(right) || height_of(out) != height_of(left) ||
      width_of(out) != width_of(right)) {
    refuse_product(where, size_of(left) + " times " + size_of(right) + " is not " + size_of(out));
  }
  if (overlap(lefts, outs) || overlap(rights, outs)) {
    refuse_product(where, "the output overlaps an input");
  }
  if (outs.bytes == 0) return false;
  if (width_of(left) == 0) refuse_product(where, "the inputs are empty, and the output is not");
  if (out.is_transposed) {
    return queue_product(work, right.transposed(), left.transposed(), out.transposed());
  }

  const device_state& open = device_access::of(where);
  if (open.api().multiply == nullptr) {
    open.fail(LOCKSTEP_UNSUPPORTED, "multiply", "its plug-in has no matrix product");
  }
  for (const region* each : {&lefts, &rights, &outs}) work.hold(each->owner);
  const lockstep_address addresses[] = {address_of(lefts), address_of(rights), address_of(outs)};
  const lockstep_product call{.size = sizeof call,
                              .left = &addresses[0],
                              .right = &addresses[1],
                              .output = &addresses[2],
                              .rows = static_cast<std::uint32_t>(out.rows),
                              .columns = static_cast<std::uint32_t>(out.columns),
                              .depth = static_cast<std::uint32_t>(width_of(left)),
                              .left_stride = static_cast<std::uint32_t>(left.stride),
                              .right_stride = static_cast<std::uint32_t>(right.stride),
                              .output_stride = static_cast<std::uint32_t>(out.stride),
                              .is_left_transposed = left.is_transposed,
                              .is_right_transposed = right.is_transposed};
  open.check(open.api().multiply(work.lend(), &call), "multiply");
  return true;
}

}  // namespace lockstep::detail
