// The arithmetic that is compiled for each instruction set. Arrays are dense and may lie anywhere.
#pragma once

#include <cstddef>
#include <cstdint>

namespace lockstep::learn::detail {

/// What is done to each element of a product on its way from the registers.
enum class finish : std::uint8_t { nothing, relu, times_relu_slope, times_tanh_slope };

/// out = finish(biases + left × right). `out` overlaps nothing else.
struct product {
  std::size_t rows;
  std::size_t columns;
  std::size_t depth;

  const float* left;  ///< Its element (row, k) is at row * row_step + k * depth_step.
  std::size_t row_step;
  std::size_t depth_step;
  const float* right;  ///< [depth][columns]
  float* out;          ///< [rows][columns]

  const float* biases = nullptr;  ///< One for each column, or none.
  detail::finish finish = finish::nothing;
  const float* activations = nullptr;  ///< [rows][columns], at which slopes are taken.
};

/// out = biases + left × rightᵀ, for when the columns are too few to fill a vector.
struct narrow_product {
  std::size_t rows;
  std::size_t columns;
  std::size_t depth;

  const float* left;    ///< [rows][depth]
  const float* right;   ///< [columns][depth]
  const float* biases;  ///< [columns]
  float* out;           ///< [rows][columns]
};

struct adam_update {
  float* parameters;
  float* first;
  float* second;
  const float* gradient;
  float gradient_scale;
  float beta1;
  float beta2;
  float epsilon;
  float rate;  ///< Like `epsilon`, corrected for the moments' start at zero.
};

struct sgd_update {
  float* parameters;
  float* velocities;
  const float* gradient;
  float gradient_scale;
  float momentum;
  float rate;
};

inline constexpr std::size_t most_addends = 4;

struct kernel_set {
  void (*multiply)(const product& task);
  void (*multiply_narrow)(const narrow_product& task);
  void (*transpose)(const float* in, std::size_t rows, std::size_t columns, float* out);

  // In these, `out` may be an input.
  void (*tanh)(const float* in, std::size_t count, float* out);
  /// Of numbers up to 0. Below -64 it gives 0, so that no product of the result is denormal.
  void (*exp)(const float* in, std::size_t count, float* out);
  void (*log)(const float* in, std::size_t count, float* out);
  /// (a + b) + (c + d), for 1 to `most_addends` arrays.
  void (*add)(const float* const* in, std::size_t addends, std::size_t count, float* out);

  double (*sum_of_squares)(const float* in, std::size_t count);
  void (*adam)(const adam_update& task, std::size_t count);
  void (*sgd)(const sgd_update& task, std::size_t count);
};

/// The best that this CPU runs.
const kernel_set& kernels() noexcept;

}  // namespace lockstep::learn::detail
