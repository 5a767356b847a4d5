// A perceptron in one device's memory, with Adam's state and room for a minibatch.
//
// A layer's biases follow its weights, as one more row of the same matrix. So each layer's inputs
// get one more column, of ones, and then the products alone add the biases and find their gradient.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <lockstep/device_matrix.hpp>
#include <lockstep/learn/optimiser.hpp>
#include <lockstep/stream.hpp>
#include <lockstep/train/model.hpp>

#include "../../learn/layers.hpp"
#include "../minibatch.hpp"

namespace lockstep::train::detail {

/// The calls that take a stream only queue their work, unless they say otherwise.
class resident_network {
 public:
  /// Throws `device_error` if the device cannot train this model.
  static void require_fit(const device_info& where, const model& net, std::size_t most_rows);

  resident_network(const device& where, const model& net, std::size_t most_rows);

  /// Sets the parameters, forgets the moments, and waits.
  void reset(stream& work, std::span<const float> parameters) const;

  /// Sets the gradient, waits, and returns the sum of the rows' losses.
  double differentiate(stream& work, const minibatch& rows) const;

  /// A step of Adam along the gradient.
  void descend(stream& work, const learn::descent& how) const;

  const device_buffer<float>& parameters() const noexcept { return parameters_; }
  const device_buffer<float>& first_moments() const noexcept { return first_moments_; }
  const device_buffer<float>& second_moments() const noexcept { return second_moments_; }
  const device_buffer<float>& gradient() const noexcept { return gradient_; }

 private:
  struct layer : learn::detail::layer {
    device_buffer<float> values;  ///< Its inputs and the column of ones, in padded rows.
    device_buffer<float> slopes;  ///< Of those inputs, laid out alike. The first layer has none.
  };

  /// On the device, and where the host touches it.
  template <class T>
  struct mirrored {
    mirrored(const device& where, std::size_t items) : there(where, items), here(where, items) {}

    device_buffer<T> there;
    pinned_buffer<T> here;
  };

  void upload(stream& work, const minibatch& rows, std::size_t count) const;
  void forward(stream& work, std::size_t count) const;
  void backward(stream& work, std::size_t count) const;
  grid covering(std::size_t items) const;

  program code_;
  kernel gate_ = code_.kernel("gate");
  kernel adam_ = code_.kernel("adam");
  kernel loss_;

  device_buffer<float> parameters_;
  device_buffer<float> first_moments_;
  device_buffer<float> second_moments_;
  device_buffer<float> gradient_;

  std::vector<layer> layers_;
  device_buffer<float> outputs_;  ///< The loss replaces them with their slopes.
  pinned_buffer<float> inputs_;   ///< As the first layer's `values`.
  mirrored<std::uint32_t> labels_;
  mirrored<float> targets_;
  mirrored<float> losses_;
};

}  // namespace lockstep::train::detail
