#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <lockstep/function_ref.hpp>
#include <lockstep/range.hpp>

namespace lockstep::learn {

/// A NaN passes through either.
enum class activation : std::uint8_t { relu, tanh };

/// A multilayer perceptron, whose last layer has no activation. Its parameters are one flat array
/// that the caller owns: for each layer, the weights as [input][output] and then the biases.
/// Whatever takes a shape throws `error` unless every width is from 1 to `max_width`.
struct mlp_shape {
  static constexpr std::size_t max_width = std::size_t{1} << 24;

  std::size_t inputs = 0;
  std::vector<std::size_t> hidden;
  std::size_t outputs = 0;
  learn::activation activation = activation::tanh;

  std::size_t parameters() const noexcept;

  friend bool operator==(const mlp_shape&, const mlp_shape&) = default;
};

/// Orthogonal weights, with a gain of √2 in the hidden layers, and biases of zero. Throws `error`
/// for the wrong number of parameters.
void initialise(const mlp_shape& shape, std::span<float> parameters, std::uint64_t seed,
                float output_gain);

/// One thread's means of running a perceptron. Only the constructor allocates. Matrices are dense,
/// with a row for each sample. No result depends on where an array lies, though one that starts a
/// cache line is quicker. An argument of the wrong size, or a call out of order, throws `error` and
/// changes nothing.
class mlp_pass {
 public:
  mlp_pass(const mlp_shape& shape, std::size_t max_rows);
  mlp_pass(mlp_pass&&) noexcept;
  mlp_pass& operator=(mlp_pass&&) noexcept;
  ~mlp_pass();

  /// The parameters stay in place, and whenever they have changed this is called again. Any number
  /// of passes may share them.
  void use(std::span<const float> parameters);

  /// Takes up to `max_rows` rows. A row's outputs have the same bits whatever rows come with it.
  /// The outputs last until the next `forward`. The inputs stay in place until `backward`.
  std::span<const float> forward(std::span<const float> inputs);

  /// Overwrites `gradient` with the sum over the rows of the last `forward` since `use`. From the
  /// last layer to the first, `finished` is told each one's part of `gradient` once it is written.
  void backward(std::span<const float> output_gradients, std::span<float> gradient,
                function_ref<void(range)> finished = {});

 private:
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace lockstep::learn
