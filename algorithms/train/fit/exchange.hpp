#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <lockstep/rank.hpp>
#include <lockstep/recovery.hpp>
#include <lockstep/train/fit.hpp>

#include "seating.hpp"

namespace lockstep::train::detail {

/// One rank's end of adding up the ranks' gradients, in place. Each rank gets the sum at least for
/// the parts that it owns, and a process's ranks own all of it between them.
class exchange {
 public:
  exchange() = default;
  exchange(const exchange&) = delete;
  exchange& operator=(const exchange&) = delete;
  virtual ~exchange() = default;

  /// Takes a layer's finished part of the gradient, from the last layer to the first. It may go on
  /// working on it while the backward pass does the layers below.
  virtual void offer(range layer) = 0;

  /// Returns the parts that this rank owns, once they hold their sums. By then every rank has
  /// offered every layer.
  virtual std::span<const range> collect() = 0;

  virtual std::uint64_t bytes_sent() const = 0;
};

/// These register what they carry from one step to the next.
std::unique_ptr<exchange> dense_exchange(seating& seats, rank_state& state,
                                         const learn::mlp_shape& shape, std::span<float> gradient,
                                         compression::method format);
std::unique_ptr<exchange> top_k_exchange(seating& seats, rank_state& state,
                                         std::span<float> gradient, double fraction);

}  // namespace lockstep::train::detail
