// The conformance suite's check of matrix products. The items are small integers, so every sum is
// exact in any order.

#include <array>
#include <limits>
#include <random>

#include <lockstep/device_matrix.hpp>

#include "device/checks.hpp"
#include "device/handles.hpp"

namespace lockstep::detail::checks {
namespace {

/// A matrix at an odd offset and with gaps between its rows, where `filler` lies.
struct loose_matrix {
  static constexpr std::size_t margin = 3;

  loose_matrix(std::size_t height, std::size_t width, bool transposed, float filler)
      : rows(transposed ? width : height),
        columns(transposed ? height : width),
        is_transposed(transposed),
        items(margin + rows * (columns + margin), filler) {}

  float& at(std::size_t i, std::size_t j) {
    return items[margin + (is_transposed ? j : i) * (columns + margin) + (is_transposed ? i : j)];
  }

  device_matrix in(const device_buffer<float>& buffer) const {
    return {buffer.slice(margin, items.size() - margin), rows, columns, columns + margin,
            is_transposed};
  }

  std::size_t rows;
  std::size_t columns;
  bool is_transposed;
  std::vector<float> items;
};

void check_product(stream& work, std::array<std::size_t, 3> sides, unsigned form) {
  const auto [rows, depth, columns] = sides;
  constexpr float poison = std::numeric_limits<float>::quiet_NaN();
  loose_matrix left(rows, depth, (form & 1) != 0, poison);
  loose_matrix right(depth, columns, (form & 2) != 0, poison);
  loose_matrix due(rows, columns, form == 4, 0.5F);
  loose_matrix before = due;

  std::minstd_rand random(form + 1);
  const auto draw = [&] { return static_cast<float>(random() % 17) - 8; };
  for (std::size_t k = 0; k < depth; ++k) {
    for (std::size_t i = 0; i < rows; ++i) left.at(i, k) = draw();
    for (std::size_t j = 0; j < columns; ++j) right.at(k, j) = draw();
  }
  // With 12 bits, which TF32 would round.
  left.at(0, 0) = 2049;
  for (std::size_t i = 0; i < rows; ++i) {
    for (std::size_t j = 0; j < columns; ++j) {
      float sum = 0;
      for (std::size_t k = 0; k < depth; ++k) sum += left.at(i, k) * right.at(k, j);
      due.at(i, j) = sum;
      before.at(i, j) = poison;
    }
  }

  const auto out = uploaded(work.where(), before.items);
  work.multiply(left.in(uploaded(work.where(), left.items)),
                right.in(uploaded(work.where(), right.items)), due.in(out));
  constexpr std::array forms{"", ", with the left transposed", ", with the right transposed",
                             ", with both transposed", ", with the output transposed"};
  expect_items(downloaded(work, out), due.items,
               std::to_string(rows) + " by " + std::to_string(depth) + " times " +
                   std::to_string(depth) + " by " + std::to_string(columns) + forms[form]);
}

}  // namespace

void products(const subjects& devices) {
  if (device_access::of(devices.main).api().multiply == nullptr) {
    throw does_not_apply("the plug-in has none");
  }
  stream work(devices.main);
  using sides = std::array<std::size_t, 3>;
  for (const sides& each : {sides{1, 1, 1}, {32, 16, 32}, {131, 7, 35}, {9, 261, 67}}) {
    for (unsigned form = 0; form <= 4; ++form) check_product(work, each, form);
  }
}

}  // namespace lockstep::detail::checks
